/* The weight and the matcher of a formula. Every way of combining rises with both the query's score
 * and the factor, so their bounds give the formula's, and a floor gives one for each of them. */
#include "query/score/formula.h"
#include "query/types/type.h"
#include <float.h>

const char *const boost_mode_names[] = {"multiply", "replace", "sum", "avg", "max", "min", NULL};

/* A query with fewer matches than one in so many is read before any column. */
enum { SPARSE_QUERY = 16 };

typedef struct FormulaMatcher {
    Matcher base;
    const ShardContext *shard;
    const Formula *formula;
    Matcher *query;
    FactorsRun factors;
    uint32_t bounded_window;
    double factor_bound;
    float *scores; /* With a min_score: by offset, of the window last matched. */
} FormulaMatcher;

static inline double combine(BoostMode mode, double score, double factor)
{
    switch (mode) {
    case BOOST_MULTIPLY:
        return score * factor;
    case BOOST_REPLACE:
        return factor;
    case BOOST_SUM:
        return score + factor;
    case BOOST_AVG:
        return (score + factor) / 2;
    case BOOST_GREATER:
        return MAX(score, factor);
    default:
        return MIN(score, factor);
    }
}

/* Unless one side is above this, `combine` stays at or below `floor` while the other is at most
 * `other`. Negative if nothing follows. */
static double side_floor(BoostMode mode, double floor, double other)
{
    switch (mode) {
    case BOOST_MULTIPLY:
        return other > 0 ? floor / other : -1;
    case BOOST_SUM:
        return floor - other;
    case BOOST_AVG:
        return 2 * floor - other;
    case BOOST_GREATER:
        return other <= floor ? floor : -1;
    default:
        return floor;
    }
}

SIMD_CLONES static void combine_all(const Formula *formula, double *factors, size_t count,
                                    float *restrict scores)
{
    const BoostMode mode = formula->boost_mode;
    const double max_boost = formula->max_boost, boost = formula->boost;
    for (size_t i = 0; i < count; i++) {
        double score = combine(mode, scores[i], MIN(factors[i], max_boost)) * boost;
        /* Without the sign of a zero, and finite. */
        scores[i] = (float)MIN(fabs(score), (double)FLT_MAX);
    }
}

/* Turns the query's scores into the formula's. After a failure all score 0. */
static void rescore(FormulaMatcher *matcher, uint32_t window, ScoredDocs *list)
{
    if (list->count == 0 || matcher->formula->factors.len == 0)
        return;
    double *factors = workspace_push(matcher->base.workspace)->sums;
    Error err;
    if (factors_evaluate(&matcher->factors, window, list, factors, &err) &&
        (first_invalid_score(factors, list->count) == list->count ||
         error_set(&err, ERR_ILLEGAL_ARGUMENT,
                   "function score query returned an invalid score: NaN"))) {
        combine_all(matcher->formula, factors, list->count, list->scores);
    } else {
        context_fail(matcher->shard, &err);
        memset(list->scores, 0, list->count * sizeof *list->scores);
    }
    workspace_pop(matcher->base.workspace);
}

static float score_bound(const Formula *formula, float query_bound, double factor_bound)
{
    if (formula->factors.len == 0)
        return query_bound;
    double factor = MIN(factor_bound, (double)formula->max_boost);
    double bound = combine(formula->boost_mode, query_bound, factor) * formula->boost;
    return !isinf(factor_bound) && bound < FLT_MAX ? (float)(bound * BOUND_MARGIN) : FLT_MAX;
}

static double factor_bound(FormulaMatcher *matcher, uint32_t window)
{
    if (matcher->bounded_window != window)
        matcher->factor_bound = factors_bound(&matcher->factors, matcher->bounded_window = window);
    return matcher->factor_bound;
}

static float formula_max_score(Matcher *base, uint32_t window, uint32_t *last_window)
{
    FormulaMatcher *matcher = (FormulaMatcher *)base;
    float query_bound = matcher_max_score(matcher->query, window, last_window);
    *last_window = window;
    return score_bound(matcher->formula, query_bound, factor_bound(matcher, window));
}

/* The floor for the query, given the most that the factors give. */
static float query_floor(const Formula *formula, float floor, double factor)
{
    if (formula->factors.len == 0)
        return floor;
    if (floor <= 0 || isinf(factor) || formula->boost_mode == BOOST_REPLACE || formula->boost == 0)
        return NO_FLOOR;
    double own = side_floor(formula->boost_mode, (double)floor / formula->boost / FORMULA_MARGIN,
                            MIN(factor, (double)formula->max_boost));
    return own > FLT_MIN ? (float)MIN(own, (double)FLT_MAX) : NO_FLOOR;
}

static void drop_by_factors(FormulaMatcher *matcher, uint32_t window, float floor, WindowBits *docs)
{
    const Formula *formula = matcher->formula;
    if (formula->boost == 0 ||
        matcher->query->cost < matcher->base.workspace->segment->doc_count / SPARSE_QUERY)
        return;
    uint32_t last;
    double least = side_floor(formula->boost_mode, (double)floor / formula->boost / FORMULA_MARGIN,
                              matcher_max_score(matcher->query, window, &last));
    if (least > 0)
        factors_keep_from(&matcher->factors, window, least, docs);
}

static float least_floor(const Formula *formula)
{
    return formula->min_score > 0 ? nextafterf(formula->min_score, 0) : NO_FLOOR;
}

static void formula_read(Matcher *base, uint32_t window, float floor, const WindowBits *wanted,
                         ScoredDocs *out)
{
    FormulaMatcher *matcher = (FormulaMatcher *)base;
    floor = MAX(floor, least_floor(matcher->formula));
    double factor = floor > FLT_MIN ? factor_bound(matcher, window) : INFINITY;
    WindowBits docs = *wanted;
    if (!isinf(factor))
        drop_by_factors(matcher, window, floor, &docs);
    out->count = 0;
    if (window_is_empty(&docs))
        return;
    matcher_read(matcher->query, window, query_floor(matcher->formula, floor, factor), &docs, out);
    rescore(matcher, window, out);
    scored_docs_keep_above(out, floor);
}

static uint32_t formula_next_window(Matcher *matcher, uint32_t from)
{
    return matcher_next_window(((FormulaMatcher *)matcher)->query, from);
}

static void formula_match(Matcher *base, uint32_t window, WindowBits *docs)
{
    FormulaMatcher *matcher = (FormulaMatcher *)base;
    if (!matcher->scores) {
        matcher_match(matcher->query, window, docs);
        return;
    }
    ScoredDocs *list = &workspace_push(base->workspace)->list;
    formula_read(base, window, NO_FLOOR, docs, list);
    scored_docs_to_bits(list, docs);
    for (uint32_t i = 0; i < list->count; i++)
        matcher->scores[list->offsets[i]] = list->scores[i];
    workspace_pop(base->workspace);
}

static void formula_score(Matcher *base, uint32_t window, const WindowBits *docs, ScoredDocs *out)
{
    FormulaMatcher *matcher = (FormulaMatcher *)base;
    if (!matcher->scores) {
        matcher_score_list(matcher->query, window, docs, out);
        rescore(matcher, window, out);
        return;
    }
    out->count = window_list(docs, out->offsets);
    for (uint32_t i = 0; i < out->count; i++)
        out->scores[i] = matcher->scores[out->offsets[i]];
}

static Matcher *formula_open(const Weight *weight, Workspace *workspace, bool scored, Error *err)
{
    static const MatcherType type = {.next_window = formula_next_window,
                                     .match = formula_match,
                                     .score = formula_score,
                                     .max_score = formula_max_score,
                                     .read = formula_read};
    const Formula *formula = &((const FormulaWeight *)weight)->formula;
    bool narrows = formula->min_score > 0;
    Matcher *query = weight_open(formula->query, workspace, scored || narrows, err);
    if (!query || query->extent == MATCHES_NONE || !(scored || narrows))
        return query;
    FormulaMatcher *matcher = matcher_create(workspace, &type, sizeof *matcher, query->cost);
    matcher->shard = weight->shard;
    matcher->formula = formula;
    matcher->query = query;
    if (!factors_open(&matcher->factors, formula, workspace, err))
        return NULL;
    matcher->bounded_window = NO_WINDOW;
    matcher->base.ceiling =
        score_bound(formula, query->ceiling, factors_bound(&matcher->factors, NO_WINDOW));
    matcher->base.extent = narrows ? MATCHES_SOME : query->extent;
    matcher->base.effort = narrows ? READS_POSITIONS : query->effort;
    if (narrows)
        matcher->scores = arena_alloc_raw(workspace->arena, WINDOW_DOCS * sizeof(float));
    return &matcher->base;
}

static bool formula_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    const Formula *formula = &((const FormulaWeight *)weight)->formula;
    const WeightType *type = formula->query->type;
    return formula->min_score <= 0 && type->count && type->count(formula->query, segment, count);
}

Formula formula_of(const Weight *query)
{
    return (Formula){.query = query, .max_boost = FLT_MAX, .boost = 1};
}

bool formula_needs_query_score(const Formula *formula)
{
    VEC_FOR_EACH(factor, &formula->factors)
        if (factor->function && factor->function->needs_score)
            return true;
    return formula->boost_mode != BOOST_REPLACE || formula->factors.len == 0;
}

static Weight *weight_of_formula(Binding binding, Formula formula)
{
    static const WeightType type = {.open = formula_open, .count = formula_count};
    if (weight_is_none(formula.query))
        return weight_none(binding);
    FormulaWeight *weight = weight_create(binding, &type, sizeof *weight);
    weight->base.constant = !binding.scored;
    weight->base.explainer = &formula_explainer;
    weight->formula = formula;
    return &weight->base;
}

Weight *bind_formula(Binding binding, const Query *query, float query_boost, Formula formula,
                     Error *err)
{
    bool applies = binding.scored || formula.min_score > 0;
    Binding inner = binding;
    inner.boost = query_boost;
    inner.scored = applies && formula_needs_query_score(&formula);
    Weight *weight = query_bind_inner(query, inner, err);
    formula.query = weight;
    return weight && applies ? weight_of_formula(binding, formula) : weight;
}

Weight *weight_of_function(Binding binding, Weight *filter, const ScoreFunction *function)
{
    Formula formula = formula_of(filter);
    formula.boost_mode = BOOST_REPLACE;
    formula.boost = binding.boost;
    vec_push(binding.shard->arena, &formula.factors, (Factor){.function = function, .weight = 1});
    return binding.scored ? weight_of_formula(binding, formula) : filter;
}
