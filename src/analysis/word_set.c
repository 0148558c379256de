#include "analysis/word_set.h"

StrMapEntry *word_set_entry(WordSet *set, Arena *arena, Str word)
{
    if (set->ignores_case)
        word = lowercase_filter.rewrite(&lowercase_filter, &(Analysis){.arena = arena}, word);
    uint32_t bit = word_set_sieve_bit(word);
    set->sieve[bit / 64] |= 1ULL << bit % 64;
    set->max_len = MAX(set->max_len, word.len);
    return str_map_entry(arena, &set->words, word);
}

WordSet *word_set_of(Arena *arena, StrList words, bool ignores_case)
{
    WordSet *set = arena_new(arena, WordSet);
    set->ignores_case = ignores_case;
    VEC_FOR_EACH(word, &words) {
        word_set_entry(set, arena, *word)->value = set;
    }
    return set;
}
