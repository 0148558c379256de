#include "query/corpus.h"
#include "base/vec.h"

Str corpus_key(Arena *arena, Str field, Str term)
{
    /* The first word tells where the term begins, and whether there is one. */
    uint32_t head = term.ptr ? (uint32_t)field.len + 1 : 0;
    char *key = arena_alloc_raw(arena, sizeof head + field.len + term.len);
    memcpy(key, &head, sizeof head);
    memcpy(key + sizeof head, field.ptr, field.len);
    if (term.ptr)
        memcpy(key + sizeof head + field.len, term.ptr, term.len);
    return (Str){key, sizeof head + field.len + term.len};
}

void corpus_set(Corpus *corpus, Arena *arena, Str key, CorpusCounts counts)
{
    str_map_put(arena, &corpus->counts, key, arena_copy(arena, &counts, sizeof counts));
}

const CorpusCounts *corpus_get(const Corpus *corpus, Str key)
{
    return str_map_get(&corpus->counts, key);
}

void corpus_add(Corpus *corpus, Arena *arena, const Corpus *other)
{
    VEC_FOR_EACH(entry, &other->counts) {
        const CorpusCounts *more = entry->value;
        CorpusCounts *sum = str_map_get(&corpus->counts, entry->key);
        if (sum)
            *sum = (CorpusCounts){sum->docs + more->docs, sum->tokens + more->tokens};
        else
            corpus_set(corpus, arena, arena_copy_str(arena, entry->key), *more);
    }
}
