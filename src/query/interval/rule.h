/* A rule yields stretches of positions in a document. Intervals, spans and phrases with
 * alternatives are all trees of rules. Equal rules of a tree are one node. */
#pragma once
#include "query/weight/shard_terms.h"

typedef enum RuleKind {
    RULE_TERMS,
    /* These yield only minimal intervals: none lies inside another. */
    RULE_ANY,
    RULE_BLOCK, /* In order, without gaps. */
    RULE_ORDERED,
    RULE_UNORDERED,
    RULE_REPEATED, /* `amount` neighbouring intervals of the part. */
    RULE_MAX_GAPS,
    RULE_EXTENDED, /* Back by `amount` positions. */
    /* These keep the intervals of the first part that stand so to one of the second, or to none. */
    RULE_CONTAINING,
    RULE_CONTAINED_BY,
    RULE_OVERLAPPING,
    RULE_BEFORE,
    RULE_AFTER,
    RULE_NOT_CONTAINING,
    RULE_NOT_CONTAINED_BY,
    RULE_NOT_OVERLAPPING,
    /* Spans are ordered by start and then end, and may lie inside each other. */
    RULE_SPAN_ANY,
    RULE_SPAN_ORDERED, /* `amount` is the slop. */
    RULE_SPAN_UNORDERED,
    RULE_SPAN_GAP,   /* Among ordered spans: `amount` positions of anything. */
    RULE_SPAN_FIRST, /* Within the first `amount` positions. */
    RULE_SPAN_NOT,   /* Not within `amount` after or `extra` before one of the second part. */
    RULE_SPAN_CONTAINING,
    RULE_SPAN_WITHIN,
    /* Only as the root. Its parts are terms at `offsets`, `amount` is the slop, and `extra` says
     * that two parts share a term. */
    RULE_PHRASE,
} RuleKind;

typedef struct Rule Rule;
typedef VEC(const Rule *) RuleList;

struct Rule {
    RuleKind kind;
    uint32_t id; /* Dense, and above those of its parts. */
    int32_t amount, extra;
    int64_t min_extent; /* The length of a match that scores in full. */
    RuleList parts;
    ShardTermList terms;
    const uint32_t *offsets;
    const Rule *compact; /* The rule that it spells out, if any, which needs the same terms. */
};

/* Starts zeroed but for `binding` and `err`. Its functions give NULL on failure, and pass it on. */
typedef struct RuleBuilder {
    Binding binding;
    Error *err;
    StrMap rules;
    size_t size;
} RuleBuilder;

/* A rule as it is given. Takes over the lists. */
Rule *rule_create(RuleBuilder *builder, Rule rule);
const Rule *rule_of_term(RuleBuilder *builder, const Field *field, Str term);
const Rule *rule_of_terms(RuleBuilder *builder, ShardTermList terms);
const Rule *rule_of_part(RuleBuilder *builder, RuleKind kind, const Rule *part, int32_t amount);
/* False, for a NULL rule. */
bool rule_list_add(RuleBuilder *builder, RuleList *list, const Rule *rule);

/* These rewrite as Lucene does: where only a longer alternative would fit, the alternatives are
 * pulled up over the rule, since among themselves the shortest hides the others. */
const Rule *rule_any(RuleBuilder *builder, RuleList parts);
/* A negative `max_gaps` is no limit. */
const Rule *rule_all(RuleBuilder *builder, RuleList parts, bool ordered, int32_t max_gaps);
const Rule *rule_filtered(RuleBuilder *builder, RuleKind kind, const Rule *source,
                          const Rule *filter);
