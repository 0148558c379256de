/* The documents in which a rule yields something. Positions are read last, and only for documents
 * that have the terms it needs. */
#pragma once
#include "query/interval/rule.h"

typedef struct RuleScoring {
    bool saturating; /* Scores rise towards the weight, whatever the terms and the length. */
    Bm25 bm25;
    const Column *norms; /* NULL for none. */
} RuleScoring;

/* `scoring` may be NULL. `rule_count` is above every id in the tree. */
Matcher *matcher_of_rule(const ShardContext *shard, Matcher *candidates, const Rule *root,
                         size_t rule_count, size_t segment, const RuleScoring *scoring);
