/* How weights are built. While a query is being bound, its weights have one owner and may be
 * changed in place; afterwards they are constant. */
#pragma once
#include "base/map.h"
#include "query/match/matchers.h"
#include "query/targets.h"

/* Of leaves in a query, after text has been analyzed and field patterns expanded. */
enum { QUERY_MAX_CLAUSES = 4096 };

/* What the clauses of one query share while it is bound to a shard. */
typedef struct BindingState {
    StrMap field_stats;
    StrMap automata; /* One pattern may be looked for in many fields. */
    size_t clause_count;
} BindingState;

/* Passed by value, down the query. */
typedef struct Binding {
    const ShardContext *shard;
    BindingState *state;
    const Query *query; /* The innermost. */
    float boost;        /* The product of all boosts from the root. */
    bool scored;
    TargetList *targets; /* NULL unless the leaves are to report. */
} Binding;

static inline Binding binding_boosted(Binding binding, float boost)
{
    binding.boost = fminf(binding.boost * boost, BOOST_MAX);
    return binding;
}

static inline Binding binding_unscored(Binding binding)
{
    binding.scored = false;
    return binding;
}

/* For a clause whose words are not highlighted: one that must not match, or only alters scores. */
static inline Binding binding_unreported(Binding binding)
{
    binding.targets = NULL;
    return binding;
}

/* Each leaf that looks at terms calls this, even if the shard has none of them. Fills in the boost.
 * What `target` points to must last as long as the shard's arena. */
void binding_report(Binding binding, Target target);

bool clause_limit_error(Error *err);
/* Counts leaves against the limit, and checks the task. */
bool binding_add_clauses(Binding binding, size_t count, Error *err);

typedef struct WeightType {
    /* `scored` is never asked of a weight with a constant score. */
    Matcher *(*open)(const Weight *weight, Workspace *workspace, bool scored, Error *err);
    /* Optional: the number of matches in a segment that has no deletions, if it is cheap. */
    bool (*count)(const Weight *weight, const ViewSegment *segment, uint32_t *count);
} WeightType;

struct Weight {
    const WeightType *type;
    const ShardContext *shard;
    bool constant;
    float score; /* If constant. */
    /* Its score is rounded before it joins a sum, so its clauses must not be hoisted into one. */
    bool sealed;
    bool overridden; /* Its constant score was put in place of its own. */
    const Query *origin;
    const struct Explainer *explainer; /* Optional; see query/explain/explainer.h. */
    Str term_key; /* Equal for scored weights of one term in one field; otherwise empty. */
};

typedef VEC(Weight *) WeightList;

/* A zeroed struct of `size` bytes that begins with a Weight, whose constant score is the boost. */
void *weight_create(Binding binding, const WeightType *type, size_t size);
Matcher *weight_open(const Weight *weight, Workspace *workspace, bool scored, Error *err);

Weight *weight_all(Binding binding);
Weight *weight_none(Binding binding);
/* Of text without tokens. It matches nothing, but a query string leaves such a clause out. */
Weight *weight_blank(Binding binding);
bool weight_is_all(const Weight *weight);
bool weight_is_none(const Weight *weight);
bool weight_is_blank(const Weight *weight);
/* Both pass on NULL. */
Weight *weight_with_constant_score(Weight *weight, float score);
Weight *weight_seal_if_boosted(Weight *weight, float boost);
