/* The functions of a formula, and how they combine into one number. */
#include "query/score/formula.h"

const char *const score_mode_names[] = {"multiply", "sum", "avg", "first", "max", "min", NULL};

SIMD_CLONES uint32_t first_invalid_score(const double *values, uint32_t count)
{
    size_t valid = 0;
    for (size_t i = 0; i < count; i++)
        valid += values[i] >= 0;
    uint32_t first = valid == count ? count : 0;
    while (first < count && values[first] >= 0)
        first++;
    return first;
}

FunctionRun *function_open(const ScoreFunction *function, Workspace *workspace)
{
    FunctionRun *run = arena_alloc(workspace->arena, function->type->run_size);
    *run = (FunctionRun){function, workspace};
    function->type->open(run);
    return run;
}

bool factors_open(FactorsRun *run, const Formula *formula, Workspace *workspace, Error *err)
{
    *run = (FactorsRun){formula, workspace,
                        arena_array(workspace->arena, FactorRun, formula->factors.len)};
    for (size_t i = 0; i < formula->factors.len; i++) {
        const Factor *factor = &formula->factors.items[i];
        if (factor->filter &&
            !(run->items[i].filter = weight_open(factor->filter, workspace, false, err)))
            return false;
        if (factor->function)
            run->items[i].function = function_open(factor->function, workspace);
    }
    return true;
}

/* Two numbers for each listed document: the factors so far, and the weight that they have had. */
typedef struct Totals {
    double *values, *weights;
} Totals;

static inline double fold(ScoreMode mode, double total, double weight_so_far, double value)
{
    switch (mode) {
    case SCORE_MULTIPLY:
        return total * value;
    case SCORE_SUM:
    case SCORE_AVG:
        return total + value;
    case SCORE_MAX:
        return weight_so_far > 0 ? MAX(total, value) : value;
    case SCORE_MIN:
        return weight_so_far > 0 ? MIN(total, value) : value;
    default:
        return value;
    }
}

static bool is_additive(ScoreMode mode)
{
    return mode == SCORE_SUM || mode == SCORE_AVG;
}

/* `rows` says where each value belongs; NULL for its own place. */
SIMD_CLONES static void fold_all(ScoreMode mode, double weight, const double *values,
                                 const uint16_t *rows, size_t count, Totals totals)
{
    double share = is_additive(mode) ? weight : 1;
    for (size_t i = 0; i < count; i++) {
        size_t row = rows ? rows[i] : i;
        totals.values[row] =
            fold(mode, totals.values[row], totals.weights[row], values[i] * weight);
        totals.weights[row] += share;
    }
}

static void pick(const ScoredDocs *list, const WindowBits *docs, ScoredDocs *picked, uint16_t *rows)
{
    uint32_t count = 0;
    for (uint32_t i = 0; i < list->count; i++) {
        rows[count] = (uint16_t)i;
        picked->offsets[count] = list->offsets[i];
        picked->scores[count] = list->scores[i];
        count += window_has(docs, list->offsets[i]);
    }
    picked->count = count;
}

static bool evaluate(FunctionRun *run, uint32_t window, const ScoredDocs *list, double *out,
                     Error *err)
{
    if (!run) {
        for (uint32_t i = 0; i < list->count; i++)
            out[i] = 1;
        return true;
    }
    DocBatch batch = {.window = window, .count = list->count, .offsets = list->offsets};
    batch.whole = list->count == view_window_docs(run->workspace->segment, window);
    return run->function->type->evaluate(run, &batch, list->scores, out, err);
}

static bool fold_factors(FactorsRun *run, uint32_t window, const ScoredDocs *list, Totals totals,
                         uint16_t *rows, Frame *frame, Error *err)
{
    ScoreMode mode = run->formula->score_mode;
    WindowBits open;
    scored_docs_to_bits(list, &open);
    for (size_t i = 0; i < run->formula->factors.len; i++) {
        FactorRun *factor = &run->items[i];
        if (factor->filter && matcher_next_window(factor->filter, window) != window)
            continue;
        WindowBits docs = open;
        if (factor->filter)
            matcher_match(factor->filter, window, &docs);
        uint32_t count = window_population(&docs);
        if (count == 0)
            continue;
        bool all = count == list->count;
        if (!all)
            pick(list, &docs, &frame->list, rows);
        if (!evaluate(factor->function, window, all ? list : &frame->list, frame->sums, err))
            return false;
        fold_all(mode, run->formula->factors.items[i].weight, frame->sums, all ? NULL : rows, count,
                 totals);
        if (mode == SCORE_FIRST)
            window_and_not(&open, &docs);
    }
    return true;
}

bool factors_evaluate(FactorsRun *run, uint32_t window, const ScoredDocs *list, double *out,
                      Error *err)
{
    const Formula *formula = run->formula;
    ScoreMode mode = formula->score_mode;
    const Factor *only = formula->factors.len == 1 ? formula->factors.items : NULL;
    if (only && !only->filter && only->weight == 1)
        return evaluate(run->items[0].function, window, list, out, err);
    Frame *outer = workspace_push(run->workspace), *inner = workspace_push(run->workspace);
    Totals totals = {out, outer->sums};
    size_t count = list->count;
    for (size_t i = 0; i < count; i++) {
        totals.values[i] = mode == SCORE_MULTIPLY;
        totals.weights[i] = 0;
    }
    bool ok = fold_factors(run, window, list, totals, outer->list.offsets, inner, err);
    for (size_t i = 0; i < count && mode != SCORE_MULTIPLY; i++)
        out[i] = totals.weights[i] == 0 ? 1
                 : mode == SCORE_AVG    ? out[i] / totals.weights[i]
                                        : out[i];
    workspace_pop(run->workspace);
    workspace_pop(run->workspace);
    return ok;
}

static bool is_absent(const FactorRun *factor, uint32_t window)
{
    return factor->filter &&
           (window == NO_WINDOW ? factor->filter->extent == MATCHES_NONE
                                : matcher_next_window(factor->filter, window) != window);
}

double factors_bound(FactorsRun *run, uint32_t window)
{
    ScoreMode mode = run->formula->score_mode;
    double total = mode == SCORE_MULTIPLY;
    bool one_applies = false; /* Where none does, the result is 1. */
    for (size_t i = 0; i < run->formula->factors.len; i++) {
        FactorRun *factor = &run->items[i];
        double weight = run->formula->factors.items[i].weight;
        factor->bound = -1;
        if (is_absent(factor, window))
            continue;
        FunctionRun *function = factor->function;
        double bound = function ? function->function->type->bound(function, window) : 1;
        if (isinf(bound))
            return INFINITY;
        factor->bound = bound * weight;
        if (mode == SCORE_MULTIPLY && factor->filter)
            factor->bound = MAX(factor->bound, 1.0);
        if (mode == SCORE_MULTIPLY || mode == SCORE_SUM)
            total = fold(mode, total, 0, factor->bound);
        else
            total = MAX(total, mode == SCORE_AVG ? bound : factor->bound);
        one_applies |= !factor->filter && (weight > 0 || !is_additive(mode));
    }
    return isnan(total)                            ? INFINITY
           : one_applies || mode == SCORE_MULTIPLY ? total
                                                   : MAX(total, 1.0);
}

void factors_keep_from(FactorsRun *run, uint32_t window, double least, WindowBits *docs)
{
    const Formula *formula = run->formula;
    bool sums = formula->score_mode == SCORE_SUM;
    if (!sums && formula->score_mode != SCORE_MULTIPLY && formula->factors.len > 1)
        return;
    double total = !sums;
    for (size_t i = 0; i < formula->factors.len; i++)
        if (run->items[i].bound >= 0)
            total = sums ? total + run->items[i].bound : total * run->items[i].bound;
    for (size_t i = 0; i < formula->factors.len; i++) {
        const FactorRun *factor = &run->items[i];
        const FunctionType *type = factor->function ? factor->function->function->type : NULL;
        if (!type || !type->keep_from || factor->filter || factor->bound <= 0 ||
            formula->score_mode == SCORE_AVG)
            continue;
        /* What it must give if all the others give their most. */
        double own = sums ? least - (total * FORMULA_MARGIN - factor->bound)
                          : least / (total / factor->bound);
        own /= formula->factors.items[i].weight * FORMULA_MARGIN;
        if (own > 0)
            type->keep_from(factor->function, window, own, docs);
    }
}
