/* The statistics that one query scores with, as a value that sums over shards. It refers to no
 * segment. `dfs_query_then_fetch` gathers one from each shard and searches with their sum. */
#pragma once
#include "base/map.h"

typedef struct CorpusCounts {
    uint64_t docs, tokens;
} CorpusCounts;

/* Starts zeroed. */
typedef struct Corpus {
    StrMap counts; /* By the key of a field or a term. */
} Corpus;

/* A `term` whose `ptr` is NULL stands for the whole field. */
Str corpus_key(Arena *arena, Str field, Str term);
/* Borrows `key`. */
void corpus_set(Corpus *corpus, Arena *arena, Str key, CorpusCounts counts);
/* NULL when it was not gathered. */
const CorpusCounts *corpus_get(const Corpus *corpus, Str key);
/* Copies what it needs of `other`. */
void corpus_add(Corpus *corpus, Arena *arena, const Corpus *other);
