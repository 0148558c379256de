/* A formula in Elasticsearch's words. */
#include "query/score/formula.h"

static void describe(const Weight *weight, bool scored, Buf *out)
{
    const Formula *formula = &((const FormulaWeight *)weight)->formula;
    size_t start = out->len;
    buf_append_str(out, STR("function score ("));
    weight_describe(formula->query, scored && formula_needs_query_score(formula), out);
    buf_append_str(out, STR(", functions: ["));
    VEC_FOR_EACH(factor, &formula->factors) {
        buf_append_char(out, '{');
        if (factor->filter) {
            buf_append_str(out, STR("filter("));
            weight_describe(factor->filter, false, out);
            buf_append_str(out, STR("), "));
        }
        if (factor->function)
            factor->function->type->describe(factor->function, out);
        if (!factor->function || factor->weight != 1)
            buf_format(out, "%sweight: %s", factor->function ? ", " : "",
                       float_text(factor->weight).text);
        buf_append_char(out, '}');
    }
    buf_append_str(out, STR("])"));
    describe_boost(out, start, scored ? formula->boost : 1);
}

/* One document, as the factors take it. */
typedef struct Subject {
    const ExplainedDoc *doc;
    Workspace workspace;
    ScoredDocs *list;
} Subject;

static bool explain_function(const Factor *factor, Subject *subject, Explanation *parent,
                             Error *err)
{
    Arena *arena = subject->doc->arena;
    const ScoreFunction *function = factor->function;
    DocBatch batch = {
        .window = window_of(subject->doc->doc), .count = 1, .offsets = subject->list->offsets};
    double value = 1;
    Buf text = {0};
    if (!function)
        buf_append_str(&text, STR("constant score 1.0 - no function provided"));
    else if (function->type->evaluate(function_open(function, &subject->workspace), &batch,
                                      subject->list->scores, &value, err))
        function->type->describe(function, &text);
    else
        return false;
    if (factor->name.ptr)
        buf_format(&text, " (_name: %.*s)", STR_ARG(factor->name));
    if (factor->filter) {
        parent = explanation_add(parent, arena, (float)(value * factor->weight),
                                 "function score, product of:");
        explanation_add(parent, arena, 1, "match filter: %s",
                        weight_description(factor->filter, false, arena).ptr);
    }
    bool weighted = !function || factor->weight != 1;
    if (weighted)
        parent = explanation_add(parent, arena, (float)(value * factor->weight), "product of:");
    explanation_add(parent, arena, (float)value, "%s", buf_move_to_arena(&text, arena).ptr);
    if (weighted)
        explanation_add(parent, arena, factor->weight, "weight");
    return true;
}

/* Adds the factors that apply to `node`, and gives it their combined value. */
static bool explain_factors(const Formula *formula, Subject *subject, Explanation *node, Error *err)
{
    const ExplainedDoc *doc = subject->doc;
    Arena *scratch = arena_create_child(subject->workspace.arena);
    FactorsRun run;
    if (!factors_open(&run, formula, &subject->workspace, err) ||
        !factors_evaluate(&run, window_of(doc->doc), subject->list, &node->value, err))
        return false;
    VEC_FOR_EACH(factor, &formula->factors) {
        bool applies = true;
        if ((factor->filter &&
             !weight_probe(factor->filter, doc->segment, doc->doc, scratch, &applies, NULL, err)) ||
            (applies && !explain_function(factor, subject, node, err)))
            return false;
        if (applies && formula->score_mode == SCORE_FIRST)
            break;
    }
    if (node->details.len == 0)
        node->description = STR("No function matched");
    else if (formula->factors.len == 1 && !formula->factors.items[0].filter)
        *node = *node->details.items[0];
    return true;
}

static bool explain_score(const Formula *formula, const ExplainedDoc *doc, Explanation *query,
                          Explanation *node, Error *err)
{
    static const char *const words[] = {
        "function score, product of:", "min of:", "sum of", "avg of", "max of:", "min of"};
    Arena *arena = doc->arena, *scratch = arena_create_child(arena);
    Explanation *boosted = node;
    if (formula->boost != 1)
        node = explanation_add(boosted, arena, (float)node->value / formula->boost, "%s", "");
    node->description = str_from(words[formula->boost_mode]);
    Explanation *capped = node;
    if (formula->boost_mode != BOOST_REPLACE) {
        vec_push(arena, &node->details, query);
        capped = explanation_add(node, arena, 0, "min of:");
    }
    Explanation *factors = explanation_add(capped, arena, 0, "function score, score mode [%s]",
                                           score_mode_names[formula->score_mode]);
    explanation_add(capped, arena, formula->max_boost, "maxBoost");
    Subject subject = {
        doc, {.segment = doc->segment, .arena = scratch}, arena_new(scratch, ScoredDocs)};
    subject.list->count = 1;
    subject.list->offsets[0] = (uint16_t)window_offset(doc->doc);
    subject.list->scores[0] = (float)query->value;
    bool ok = explain_factors(formula, &subject, factors, err);
    arena_free(scratch);
    capped->value = MIN(factors->value, (double)formula->max_boost);
    if (formula->boost_mode == BOOST_REPLACE && formula_needs_query_score(formula)) {
        Explanation *score = explanation_add(factors, arena, (float)query->value, "_score: ");
        vec_push(arena, &score->details, query);
    }
    if (boosted != node) {
        boosted->description = STR("product of:");
        explanation_add(boosted, arena, formula->boost, "boost");
    }
    return ok;
}

static bool explain(const Weight *weight, const ExplainedDoc *doc, Explanation *node, Error *err)
{
    const Formula *formula = &((const FormulaWeight *)weight)->formula;
    Explanation *query = weight_explain(formula->query, doc, err);
    if (!query)
        return false;
    if (query->matched && !node->matched) {
        explanation_word(node, doc->arena, "Score value is too low, expected at least %s",
                         float_text(formula->min_score).text);
        vec_push(doc->arena, &node->details, query);
    } else if (!query->matched || formula->factors.len == 0) {
        *node = *query;
    } else if (formula->boost == 0) {
        node->description = STR("boost");
    } else {
        return explain_score(formula, doc, query, node, err);
    }
    return true;
}

const Explainer formula_explainer = {describe, explain};
