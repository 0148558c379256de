/* What the leaves of a query look for in a field's terms, for highlighting. Leaves report this
 * while they are bound, so no query type needs a method for it. */
#pragma once
#include "codec/automaton.h"
#include "query/query.h"

typedef enum TargetKind {
    TARGET_TERM,
    TARGET_PHRASE,
    TARGET_RANGES, /* A set of terms, a prefix or a range. */
    TARGET_AUTOMATON,
} TargetKind;

typedef struct Target {
    TargetKind kind;
    const Field *field;
    float boost;
    Str term;
    TokenList phrase; /* Tokens at one position are alternatives. */
    uint32_t slop;
    const TermRange *ranges;
    size_t range_count;
    const Automaton *automaton;
} Target;

typedef VEC(Target) TargetList;

/* Appends to `targets`, in the shard's arena. Clauses that must not match are left out. */
bool query_targets(const Query *query, const ShardContext *shard, TargetList *targets, Error *err);
