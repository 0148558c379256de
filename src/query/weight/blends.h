/* Terms that stand for one word: synonyms, or the word in several fields. */
#pragma once
#include "query/weight/shard_terms.h"

typedef struct BoostedField {
    const Field *field;
    float boost;
} BoostedField;

typedef VEC(BoostedField) BoostedFields;

/* Both take the same number of terms for each field, in the fields' order. */

/* Scores the terms as one, in a field made of all the fields (BM25F). Boosts are at least 1. */
Weight *weight_of_pool(Binding binding, const BoostedFields *fields, const ShardTermList *terms);
/* The best term's score, plus `tie_breaker` times the others'. All count as about as common as the
 * commonest, so that a word does not win by being rare in the wrong field. */
Weight *weight_of_blend(Binding binding, const BoostedFields *fields, const ShardTermList *terms,
                        float tie_breaker);
/* Any of the terms, at a constant score. Reports none of them. */
Weight *weight_of_any_term(Binding binding, const ShardTermList *terms);
