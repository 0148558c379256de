#include "query/weight/weight.h"
#include "query/match/series_filter.h"

bool clause_limit_error(Error *err)
{
    return error_set(err, ERR_TOO_MANY_CLAUSES,
                     "Query contains too many nested clauses; maxClauseCount is set to %d",
                     QUERY_MAX_CLAUSES);
}

bool binding_add_clauses(Binding binding, size_t count, Error *err)
{
    binding.state->clause_count += count;
    if (binding.state->clause_count > QUERY_MAX_CLAUSES)
        return clause_limit_error(err);
    return task_check(binding.shard->task, err);
}

void binding_report(Binding binding, Target target)
{
    target.boost = binding.boost;
    if (binding.targets)
        vec_push(binding.shard->arena, binding.targets, target);
}

void *weight_create(Binding binding, const WeightType *type, size_t size)
{
    Weight *weight = arena_alloc(binding.shard->arena, size);
    weight->type = type;
    weight->shard = binding.shard;
    weight->origin = binding.query;
    weight->constant = true;
    weight->score = binding.scored ? binding.boost : 0;
    return weight;
}

Matcher *weight_open(const Weight *weight, Workspace *workspace, bool scored, Error *err)
{
    Matcher *matcher = weight->type->open(weight, workspace, scored && !weight->constant, err);
    if (matcher && scored && weight->constant)
        return matcher_with_constant_score(matcher, weight->score);
    return matcher;
}

Matcher *weight_matcher(const Weight *weight, const ViewSegment *segment, Arena *arena, Error *err)
{
    Workspace *workspace = arena_new(arena, Workspace);
    workspace->segment = segment;
    workspace->series = series_to_skip(weight->shard, segment);
    workspace->arena = arena;
    return weight_open(weight, workspace, true, err);
}

bool weight_constant_score(const Weight *weight, float *score)
{
    if (weight->constant)
        *score = weight->score;
    return weight->constant;
}

bool weight_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    uint32_t with_deleted;
    if (!weight->type->count || !weight->type->count(weight, segment, &with_deleted))
        return false;
    if (with_deleted == segment->doc_count)
        *count = segment->live_count;
    else if (with_deleted == 0 || !segment->live)
        *count = with_deleted;
    else
        return false;
    return true;
}

static Matcher *all_open(UNUSED const Weight *weight, Workspace *workspace, UNUSED bool scored,
                         UNUSED Error *err)
{
    return matcher_all(workspace);
}

static bool all_count(UNUSED const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    *count = segment->doc_count;
    return true;
}

static Matcher *none_open(UNUSED const Weight *weight, Workspace *workspace, UNUSED bool scored,
                          UNUSED Error *err)
{
    return matcher_none(workspace);
}

static bool none_count(UNUSED const Weight *weight, UNUSED const ViewSegment *segment,
                       uint32_t *count)
{
    *count = 0;
    return true;
}

static const WeightType all_type = {all_open, all_count};
static const WeightType none_type = {none_open, none_count};
static const WeightType blank_type = {none_open, none_count};

Weight *weight_all(Binding binding)
{
    return weight_create(binding, &all_type, sizeof(Weight));
}

Weight *weight_none(Binding binding)
{
    return weight_create(binding, &none_type, sizeof(Weight));
}

Weight *weight_blank(Binding binding)
{
    return weight_create(binding, &blank_type, sizeof(Weight));
}

bool weight_is_all(const Weight *weight)
{
    return weight->type == &all_type;
}

bool weight_is_none(const Weight *weight)
{
    return weight->type == &none_type || weight_is_blank(weight);
}

bool weight_is_blank(const Weight *weight)
{
    return weight->type == &blank_type;
}

Weight *weight_with_constant_score(Weight *weight, float score)
{
    if (weight) {
        weight->constant = weight->sealed = weight->overridden = true;
        weight->score = score;
        weight->term_key = STR_NONE;
    }
    return weight;
}

Weight *weight_seal_if_boosted(Weight *weight, float boost)
{
    if (weight && boost != 1)
        weight->sealed = true;
    return weight;
}
