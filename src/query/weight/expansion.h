/* A shape, spelled out as the terms that a shard has of it. */
#pragma once
#include "query/weight/shard_terms.h"
#include "query/weight/term_walk.h"

/* How the terms of a shape are scored. */
typedef struct Rewrite {
    enum {
        REWRITE_DEFAULT,
        REWRITE_CONSTANT,
        REWRITE_SCORE_ALL,
        /* These keep the `size` terms nearest to the pattern, and of equals the least. */
        REWRITE_TOP_SCORED,
        REWRITE_TOP_BOOSTS,
        REWRITE_TOP_BLENDED, /* Each is scored as if it were as common as the commonest. */
    } method;
    uint32_t size;
} Rewrite;

/* Appends the best `limit` terms, and counts them as clauses. With `whole`, it refuses a shape that
 * has more. The field must have postings. */
bool expand_shape(Binding binding, const Field *field, const TermShape *shape, size_t limit,
                  bool whole, ShardTermList *terms, Error *err);
Weight *weight_of_shape(Binding binding, const Field *field, TermShape shape, Rewrite rewrite,
                        Error *err);
