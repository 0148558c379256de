#include "query/weight/compound.h"
#include "query/explain/explainer.h"
#include "query/weight/relevance.h"

static Matcher *conjunction_open(const Weight *weight, Workspace *workspace, bool scored,
                                 Error *err)
{
    const ClauseList *clauses = &((const CompoundWeight *)weight)->clauses;
    Conjunct *parts = arena_array(workspace->arena, Conjunct, clauses->len);
    for (size_t i = 0; i < clauses->len; i++) {
        const Clause *clause = &clauses->items[i];
        Occur occur = clause->occur == OCCUR_MUST && !scored ? OCCUR_FILTER : clause->occur;
        Matcher *part = weight_open(clause->weight, workspace, occur == OCCUR_MUST, err);
        if (!part || (part->extent == MATCHES_NONE && occur != OCCUR_MUST_NOT))
            return part;
        parts[i] = (Conjunct){part, occur};
    }
    return matcher_of_conjunction(workspace, parts, clauses->len);
}

static bool clause_count(const Clause *clause, const ViewSegment *segment, uint32_t *count)
{
    const WeightType *type = clause->weight->type;
    if (!type->count || !type->count(clause->weight, segment, count))
        return false;
    if (clause->occur == OCCUR_MUST_NOT)
        *count = segment->doc_count - *count;
    return true;
}

/* Known when a clause's count is `decisive`, or when all but one have the `neutral` count. */
static bool count_by_extremes(const Weight *weight, const ViewSegment *segment, uint32_t neutral,
                              uint32_t decisive, uint32_t *count)
{
    *count = neutral;
    VEC_FOR_EACH(clause, &((const CompoundWeight *)weight)->clauses) {
        uint32_t own;
        if (!clause_count(clause, segment, &own))
            return false;
        if (own == neutral)
            continue;
        if (own != decisive && *count != neutral)
            return false;
        *count = own;
        if (own == decisive)
            break;
    }
    return true;
}

static bool conjunction_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    return count_by_extremes(weight, segment, segment->doc_count, 0, count);
}

static Matcher *disjunction_open(const Weight *weight, Workspace *workspace, bool scored,
                                 Error *err)
{
    const CompoundWeight *any = (const CompoundWeight *)weight;
    Matcher **parts = arena_array(workspace->arena, Matcher *, any->clauses.len);
    for (size_t i = 0; i < any->clauses.len; i++)
        if (!(parts[i] = weight_open(any->clauses.items[i].weight, workspace, scored, err)))
            return NULL;
    return matcher_of_disjunction(workspace, parts, any->clauses.len, any->rule, scored);
}

static bool disjunction_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    return ((const CompoundWeight *)weight)->rule.min_match == 1 &&
           count_by_extremes(weight, segment, 0, segment->doc_count, count);
}

static Matcher *optional_open(const Weight *weight, Workspace *workspace, bool scored, Error *err)
{
    const OptionalWeight *both = (const OptionalWeight *)weight;
    Matcher *required = weight_open(both->required, workspace, scored, err);
    if (!required || !scored || required->extent == MATCHES_NONE)
        return required;
    Matcher *optional = weight_open(both->optional, workspace, true, err);
    return optional ? matcher_with_optional(required, optional) : NULL;
}

static bool optional_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    const Weight *required = ((const OptionalWeight *)weight)->required;
    return required->type->count && required->type->count(required, segment, count);
}

static const WeightType conjunction_type = {conjunction_open, conjunction_count};
static const WeightType disjunction_type = {disjunction_open, disjunction_count};
static const WeightType optional_type = {optional_open, optional_count};

static bool scores_nothing(const Weight *weight)
{
    return weight->constant && weight->score == 0;
}

/* Scored clauses of the same term become one, with the sum of their boosts. */
static void merge_duplicates(Binding binding, ClauseList *clauses)
{
    if (!binding.scored || clauses->len < 2)
        return;
    StrMap seen = {0};
    size_t kept = 0;
    VEC_FOR_EACH(clause, clauses) {
        if (clause->weight->term_key.len) {
            StrMapEntry *entry =
                str_map_entry(binding.shard->arena, &seen, clause->weight->term_key);
            if (entry->value) {
                weight_absorb_term(entry->value, clause->weight);
                continue;
            }
            entry->value = clause->weight;
        }
        clauses->items[kept++] = *clause;
    }
    clauses->len = kept;
}

/* Keeps only what narrows the matches or adds to the score. */
static void add_conjunct(Binding binding, ClauseList *list, Clause clause)
{
    Weight *weight = clause.weight;
    if (clause.occur == OCCUR_MUST && (!binding.scored || scores_nothing(weight)))
        clause.occur = OCCUR_FILTER;
    if ((clause.occur == OCCUR_FILTER && weight_is_all(weight)) ||
        (clause.occur == OCCUR_MUST_NOT && weight_is_none(weight)))
        return;
    bool hoist = weight->type == &conjunction_type &&
                 (clause.occur == OCCUR_FILTER || (clause.occur == OCCUR_MUST && !weight->sealed));
    if (!hoist) {
        vec_push(binding.shard->arena, list, clause);
        return;
    }
    VEC_FOR_EACH(inner, &((CompoundWeight *)weight)->clauses) {
        Occur occur = inner->occur == OCCUR_MUST ? clause.occur : inner->occur;
        add_conjunct(binding, list, (Clause){inner->weight, occur});
    }
}

static Weight *conjunction_of(Binding binding, ClauseList list)
{
    merge_duplicates(binding, &list);
    double score = 0;
    bool constant = true;
    VEC_FOR_EACH(clause, &list) {
        if ((clause->occur == OCCUR_MUST_NOT ? weight_is_all : weight_is_none)(clause->weight))
            return weight_none(binding);
        if (clause->occur == OCCUR_MUST) {
            constant &= clause->weight->constant;
            score += clause->weight->score;
        }
    }
    if (list.len == 0)
        return weight_with_constant_score(weight_all(binding), 0);
    if (list.len == 1 && list.items[0].occur == OCCUR_MUST)
        return list.items[0].weight;
    if (list.len == 1 && list.items[0].occur == OCCUR_FILTER)
        return weight_with_constant_score(list.items[0].weight, 0);
    CompoundWeight *all = weight_create(binding, &conjunction_type, sizeof *all);
    all->clauses = list;
    all->base.explainer = &sum_explainer;
    all->base.constant = constant;
    all->base.score = (float)score;
    return &all->base;
}

static bool has_rule(const Weight *weight, DisjunctionRule rule, bool scored)
{
    if (weight->type != &disjunction_type)
        return false;
    DisjunctionRule own = ((const CompoundWeight *)weight)->rule;
    return own.min_match == rule.min_match &&
           (!scored || (!weight->sealed && own.tie_breaker == rule.tie_breaker));
}

/* Whether the score is the same whichever parts match. */
static bool is_uniform(const ClauseList *list, float tie_breaker)
{
    float score = tie_breaker == 0 ? list->items[0].weight->score : 0;
    VEC_FOR_EACH(clause, list)
        if (!clause->weight->constant || clause->weight->score != score)
            return false;
    return true;
}

static Weight *disjunction_of(Binding binding, const WeightList *parts, DisjunctionRule rule)
{
    Arena *arena = binding.shard->arena;
    bool plain_sum = rule.min_match == 1 && rule.tie_breaker == 1;
    ClauseList list = {0};
    VEC_FOR_EACH(part, parts) {
        if (plain_sum && has_rule(*part, rule, binding.scored)) {
            VEC_FOR_EACH(inner, &((CompoundWeight *)*part)->clauses)
                vec_push(arena, &list, *inner);
        } else if (!weight_is_none(*part)) {
            vec_push(arena, &list, (Clause){*part, OCCUR_SHOULD});
        }
    }
    if (plain_sum)
        merge_duplicates(binding, &list);
    if (list.len < rule.min_match)
        return weight_none(binding);
    if (list.len == 1)
        return list.items[0].weight;
    if (list.len == rule.min_match) {
        ClauseList required = {0};
        VEC_FOR_EACH(clause, &list)
            add_conjunct(binding, &required, (Clause){clause->weight, OCCUR_MUST});
        return conjunction_of(binding, required);
    }
    CompoundWeight *any = weight_create(binding, &disjunction_type, sizeof *any);
    any->clauses = list;
    any->rule = rule;
    any->base.explainer = rule.tie_breaker == 1 ? &sum_explainer : &best_explainer;
    any->base.constant = !binding.scored || is_uniform(&list, rule.tie_breaker);
    any->base.score = list.items[0].weight->score;
    return &any->base;
}

static Weight *with_optional(Binding binding, Weight *required, Weight *optional)
{
    if (!binding.scored || weight_is_none(required) || weight_is_none(optional) ||
        scores_nothing(optional))
        return required;
    OptionalWeight *both = weight_create(binding, &optional_type, sizeof *both);
    both->base.constant = false;
    both->base.explainer = &optional_explainer;
    both->required = required;
    both->optional = optional;
    return &both->base;
}

Weight *weight_of_clauses(Binding binding, const ClauseList *clauses, uint32_t min_should)
{
    ClauseList required = {0};
    WeightList optional = {0};
    bool any_required = false;
    VEC_FOR_EACH(clause, clauses) {
        any_required |= clause->occur == OCCUR_MUST || clause->occur == OCCUR_FILTER;
        if (clause->occur == OCCUR_SHOULD)
            vec_push(binding.shard->arena, &optional, clause->weight);
        else
            add_conjunct(binding, &required, *clause);
    }
    if (optional.len == 0 && min_should == 0)
        return conjunction_of(binding, required);
    Weight *some = disjunction_of(binding, &optional, (DisjunctionRule){MAX(min_should, 1), 1});
    if (required.len == 0 && !any_required)
        return some;
    if (min_should == 0 && any_required)
        return with_optional(binding, conjunction_of(binding, required), some);

    ClauseList both = {0};
    Weight *rest = conjunction_of(binding, required);
    /* The required and the optional clauses are each summed and rounded first. */
    rest->sealed |= min_should < optional.len;
    add_conjunct(binding, &both, (Clause){rest, OCCUR_MUST});
    add_conjunct(binding, &both, (Clause){some, OCCUR_MUST});
    return conjunction_of(binding, both);
}

Weight *weight_of_best(Binding binding, const WeightList *parts, float tie_breaker)
{
    VEC_FOR_EACH(part, parts)
        if (!weight_is_blank(*part))
            return disjunction_of(binding, parts,
                                  (DisjunctionRule){1, binding.scored ? tie_breaker : 1});
    return weight_blank(binding);
}
