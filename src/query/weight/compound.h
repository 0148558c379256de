/* Weights made of others. They simplify as Lucene does, because where a sum is rounded shows in
 * the score. */
#pragma once
#include "query/weight/weight.h"

typedef struct Clause {
    Weight *weight;
    Occur occur;
} Clause;

typedef VEC(Clause) ClauseList;

/* At least `min_should` of the OCCUR_SHOULD clauses must match, and at least one if nothing else is
 * required. With only OCCUR_MUST_NOT clauses, all other documents match and score 0. */
Weight *weight_of_clauses(Binding binding, const ClauseList *clauses, uint32_t min_should);
/* The best score, plus `tie_breaker` times the others. Blank if all parts are. */
Weight *weight_of_best(Binding binding, const WeightList *parts, float tie_breaker);

/* For query/explain/compound.c. A conjunction's rule is zeroed. */

typedef struct CompoundWeight {
    Weight base;
    ClauseList clauses;
    DisjunctionRule rule;
} CompoundWeight;

typedef struct OptionalWeight {
    Weight base;
    const Weight *required, *optional;
} OptionalWeight;

extern const struct Explainer sum_explainer, best_explainer, optional_explainer;
