/* Sums and maxima in Lucene's words. */
#include "query/weight/compound.h"
#include "query/explain/explainer.h"
#include <stdlib.h>

static const CompoundWeight *compound_of(const Weight *weight)
{
    return (const CompoundWeight *)weight;
}

static bool is_sum(const Weight *weight)
{
    return weight->explainer == &sum_explainer || weight->explainer == &optional_explainer;
}

/* The clauses of one side of an optional weight. A side that is a plain sum gives its own. */
static void add_side(ClauseList *clauses, const Weight *side, Occur occur)
{
    if (occur == OCCUR_MUST && side->constant && side->score == 0)
        occur = OCCUR_FILTER;
    bool lifted = side->explainer == &sum_explainer && !side->overridden &&
                  compound_of(side)->rule.min_match == (occur == OCCUR_SHOULD);
    if (!lifted) {
        vec_push(NULL, clauses, (Clause){(Weight *)side, occur});
        return;
    }
    VEC_FOR_EACH(clause, &compound_of(side)->clauses)
        vec_push(NULL, clauses, *clause);
}

/* The caller frees the items. */
static ClauseList clauses_of(const OptionalWeight *weight)
{
    ClauseList clauses = {0};
    add_side(&clauses, weight->required, OCCUR_MUST);
    add_side(&clauses, weight->optional, OCCUR_SHOULD);
    return clauses;
}

static bool scores(Occur occur)
{
    return occur == OCCUR_MUST || occur == OCCUR_SHOULD;
}

static void describe_clauses(const ClauseList *clauses, const char *between, bool scored, Buf *out)
{
    static const char *const signs[] = {"+", "#", "-", ""};
    VEC_FOR_EACH(clause, clauses) {
        bool own_scored = scored && scores(clause->occur);
        bool grouped = is_sum(clause->weight) && !(own_scored && clause->weight->overridden);
        buf_format(out, "%s%s%s", clause == clauses->items ? "" : between, signs[clause->occur],
                   grouped ? "(" : "");
        weight_describe(clause->weight, own_scored, out);
        if (grouped)
            buf_append_char(out, ')');
    }
}

static void describe_sum(const Weight *weight, bool scored, Buf *out)
{
    const CompoundWeight *sum = compound_of(weight);
    bool negative = true;
    VEC_FOR_EACH(clause, &sum->clauses)
        negative &= clause->occur == OCCUR_MUST_NOT;
    if (sum->rule.min_match > 1)
        buf_append_char(out, '(');
    describe_clauses(&sum->clauses, " ", scored, out);
    if (negative)
        buf_append_str(out, STR(" #*:*"));
    if (sum->rule.min_match > 1)
        buf_format(out, ")~%u", sum->rule.min_match);
}

static void describe_best(const Weight *weight, bool scored, Buf *out)
{
    float tie_breaker = compound_of(weight)->rule.tie_breaker;
    buf_append_char(out, '(');
    describe_clauses(&compound_of(weight)->clauses, " | ", scored, out);
    buf_append_char(out, ')');
    if (tie_breaker != 0)
        buf_format(out, "~%s", float_text(tie_breaker).text);
}

static void describe_optional(const Weight *weight, bool scored, Buf *out)
{
    ClauseList clauses = clauses_of((const OptionalWeight *)weight);
    describe_clauses(&clauses, " ", scored, out);
    free(clauses.items);
}

/* A clause that is not scored may not be asked for a score. */
static bool explain_condition(const Clause *clause, const ExplainedDoc *doc, Explanation *node,
                              bool *failed, Error *err)
{
    Arena *arena = doc->arena, *scratch = arena_create_child(arena);
    bool matched = false;
    bool ok = weight_probe(clause->weight, doc->segment, doc->doc, scratch, &matched, NULL, err);
    arena_free(scratch);
    bool prohibited = clause->occur == OCCUR_MUST_NOT;
    if (!ok || (prohibited && !matched))
        return ok;
    const char *text = weight_description(clause->weight, false, arena).ptr;
    *failed |= prohibited || !matched;
    if (prohibited) {
        explanation_add(explanation_add(node, arena, 0, "match on prohibited clause (%s)", text),
                        arena, 1, "%s", text);
    } else if (!matched) {
        explanation_add(explanation_add(node, arena, 0, "no match on required clause (%s)", text),
                        arena, 0, "%s doesn't match id %u", text, doc->doc);
    } else {
        Explanation *filter =
            explanation_add(node, arena, 0, "match on required clause, product of:");
        explanation_add(filter, arena, 0, "# clause");
        explanation_add(filter, arena, 1, "%s", text);
    }
    return true;
}

static bool explain_clauses(const ClauseList *clauses, uint32_t min_match, const ExplainedDoc *doc,
                            Explanation *node, Error *err)
{
    Arena *arena = doc->arena;
    bool failed = false;
    VEC_FOR_EACH(clause, clauses) {
        if (!scores(clause->occur)) {
            if (!explain_condition(clause, doc, node, &failed, err))
                return false;
            continue;
        }
        Explanation *detail = weight_explain(clause->weight, doc, err), *parent = node;
        if (!detail)
            return false;
        if (!detail->matched && clause->occur == OCCUR_MUST) {
            failed = true;
            parent = explanation_add(node, arena, 0, "no match on required clause (%s)",
                                     weight_description(clause->weight, true, arena).ptr);
        }
        if (detail->matched || clause->occur == OCCUR_MUST)
            vec_push(arena, &parent->details, detail);
    }
    if (node->matched)
        node->description = STR("sum of:");
    else if (failed)
        node->description = STR("Failure to meet condition(s) of required/prohibited clause(s)");
    else if (node->details.len == 0)
        node->description = STR("No matching clauses");
    else
        explanation_word(node, arena, "Failure to match minimum number of optional clauses: %u",
                         min_match);
    return true;
}

static bool explain_sum(const Weight *weight, const ExplainedDoc *doc, Explanation *node,
                        Error *err)
{
    const CompoundWeight *sum = compound_of(weight);
    return explain_clauses(&sum->clauses, sum->rule.min_match, doc, node, err);
}

static bool explain_best(const Weight *weight, const ExplainedDoc *doc, Explanation *node,
                         Error *err)
{
    float tie_breaker = compound_of(weight)->rule.tie_breaker;
    if (!explain_sum(weight, doc, node, err))
        return false;
    if (!node->matched)
        node->description = STR("No matching clause");
    else if (tie_breaker == 0)
        node->description = STR("max of:");
    else
        explanation_word(node, doc->arena,
                         "max plus %s times others of:", float_text(tie_breaker).text);
    return true;
}

static bool explain_optional(const Weight *weight, const ExplainedDoc *doc, Explanation *node,
                             Error *err)
{
    ClauseList clauses = clauses_of((const OptionalWeight *)weight);
    bool ok = explain_clauses(&clauses, 0, doc, node, err);
    free(clauses.items);
    return ok;
}

const Explainer sum_explainer = {describe_sum, explain_sum};
const Explainer best_explainer = {describe_best, explain_best};
const Explainer optional_explainer = {describe_optional, explain_optional};
