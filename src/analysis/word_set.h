/* A constant set of words, quick to say no. It starts zeroed. */
#pragma once
#include "analysis/chain.h"
#include "base/map.h"

enum { WORD_SET_SIEVE_BITS = 12 };

typedef struct WordSet {
    StrMap words;
    bool ignores_case;
    size_t max_len;
    uint64_t sieve[(1 << WORD_SET_SIEVE_BITS) / 64]; /* By a word's length and outer bytes. */
} WordSet;

/* The entry of `word`, which is borrowed. Its value is NULL if it is new, and must then be set. */
StrMapEntry *word_set_entry(WordSet *set, Arena *arena, Str word);
WordSet *word_set_of(Arena *arena, StrList words, bool ignores_case);

static inline uint32_t word_set_sieve_bit(Str word)
{
    uint32_t key = word.len ? (uint8_t)word.ptr[0] | (uint8_t)word.ptr[word.len - 1] << 8 |
                                  (uint8_t)word.ptr[word.len / 2] << 16 | (uint32_t)word.len << 24
                            : 0;
    return key * 0x9E3779B1U >> (32 - WORD_SET_SIEVE_BITS);
}

/* The word's value, or NULL. */
static inline void *word_set_find(const WordSet *set, Analysis *run, Str word)
{
    if (set->ignores_case)
        word = lowercase_filter.rewrite(&lowercase_filter, run, word);
    uint32_t bit = word_set_sieve_bit(word);
    return set->sieve[bit / 64] >> bit % 64 & 1 ? str_map_get(&set->words, word) : NULL;
}
