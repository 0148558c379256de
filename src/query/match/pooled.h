/* Several terms, of one field or of many, scored as if they were one term in one field. */
#pragma once
#include "query/match/matchers.h"

typedef struct PooledField {
    const SegmentField *field;
    float weight; /* Of its frequencies and lengths; at least 1. */
} PooledField;

typedef struct PooledTerm {
    const PooledField *field;
    const TermInfo *info;
} PooledTerm;

/* Borrows both arrays. `any` matches the documents that have one of the terms. */
Matcher *matcher_of_pool(Matcher *any, const PooledField *fields, size_t field_count,
                         const PooledTerm *terms, size_t term_count, const Bm25 *bm25);
