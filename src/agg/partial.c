/* Turns runs into a partial result, merges partials, and renders the last one. */
#include "agg/pipeline/hooks.h"
#include "base/breaker.h"
#include "base/cpu.h"
#include <inttypes.h>

bool agg_check_bucket_count(int64_t count, int64_t limit, Error *err)
{
    return count <= limit ||
           error_set(err, ERR_TOO_MANY_BUCKETS,
                     "Trying to create too many buckets. Must be less than or equal to: [%" PRId64
                     "] but this number of buckets was exceeded. This limit can be set by changing "
                     "the [search.max_buckets] cluster level setting.",
                     limit);
}

bool agg_finish_list(AggFinish *finish, AggList list, AggSlots slots, void ***results, Error *err)
{
    *results = list.len ? arena_array(finish->arena, void *, list.len) : NULL;
    for (size_t i = 0; i < list.len; i++) {
        const Agg *agg = list.items[i];
        if (!agg->type->finish(finish->plan->bound[agg->id], finish, slots, &(*results)[i], err) ||
            !task_check(finish->plan->shard->task, err))
            return breaker_blame(err, AGG_MEMORY_LABEL);
    }
    return true;
}

static bool leave_run(void *context, size_t run, Error *err)
{
    return agg_run_leave_segment(((AggFinish *)context)->runs[run], err);
}

static bool leave_runs(AggFinish *finish, Error *err)
{
    VEC_FOR_EACH(agg, &finish->plan->aggs->all) {
        if ((*agg)->type->leave)
            return cpu_parallel(finish->run_count, leave_run, finish, err);
    }
    return true;
}

AggPartial *agg_runs_finish(const AggPlan *plan, AggRun *const *runs, size_t count, Arena *arena,
                            Error *err)
{
    const Aggs *aggs = plan->aggs;
    AggPartial *partial = arena_new(arena, AggPartial);
    partial->shapes = arena_array(arena, AggShape, aggs->all.len);
    for (size_t id = 0; id < aggs->all.len; id++) {
        partial->shapes[id] = plan->bound[id]->shape;
        partial->shapes[id].shard = plan->shard->position;
    }

    AggSlot *slots = arena_array(arena, AggSlot, count);
    for (size_t run = 0; run < count; run++)
        slots[run].run = (uint32_t)run;
    AggFinish finish = {.plan = plan,
                        .runs = runs,
                        .run_count = count,
                        .arena = arena,
                        .lasting = arena,
                        .memos = arena_array(arena, void *, aggs->all.len)};
    if (!leave_runs(&finish, err) ||
        !agg_finish_list(&finish, aggs->top, (AggSlots){slots, count}, &partial->results, err))
        return NULL;
    /* Terms were read after the search had looked at the segments. */
    const View *view = plan->shard->view;
    for (size_t i = 0; i < view->len; i++) {
        if (!segment_check(view->items[i].segment, err))
            return NULL;
    }
    return partial;
}

bool agg_merge_lists(AggList list, void **const *parts, size_t count, Arena *arena, void ***results,
                     Error *err)
{
    *results = count ? parts[0] : NULL;
    if (count < 2 || list.len == 0)
        return true;
    void **merged = agg_array(arena, void *, list.len + count, err);
    if (!merged)
        return false;
    void **present = merged + list.len;
    for (size_t i = 0; i < list.len; i++) {
        const Agg *agg = list.items[i];
        size_t len = 0;
        for (size_t part = 0; part < count; part++) {
            if (parts[part] && parts[part][i])
                present[len++] = parts[part][i];
        }
        merged[i] = len ? present[0] : NULL;
        if (len > 1 && !agg->type->merge(agg, present, len, arena, &merged[i], err))
            return false;
    }
    *results = merged;
    return true;
}

static bool merge_shape(const Agg *agg, AggShape *shape, const AggShape *other, Error *err)
{
    ValueKind kind = shape->format.kind, other_kind = other->format.kind;
    if (agg->type->keys_are_values && shape->knowledge && other->knowledge && kind != other_kind) {
        if (value_kind_has_terms(kind) || value_kind_has_terms(other_kind) ||
            kind == VALUE_UNSIGNED || other_kind == VALUE_UNSIGNED)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Merging/Reducing the aggregations failed when computing the agg "
                             "[%.*s] because the field you gave in the aggregation query existed "
                             "as two different types in two different indices",
                             STR_ARG(agg->name));
        if (value_kind_is_real(kind) != value_kind_is_real(other_kind)) {
            *shape = value_kind_is_real(kind) ? *shape : *other;
            return true;
        }
    }
    if (other->knowledge != shape->knowledge ? other->knowledge > shape->knowledge
                                             : other->shard < shape->shard)
        *shape = *other;
    return true;
}

AggPartial *agg_partials_merge(const Aggs *aggs, AggPartial *const *partials, size_t count,
                               Arena *arena, Error *err)
{
    AggPartial *merged = arena_new(arena, AggPartial);
    void ***results = arena_array(arena, void **, count);
    merged->shapes = count ? partials[0]->shapes : arena_array(arena, AggShape, aggs->all.len);
    for (size_t part = 0; part < count; part++) {
        results[part] = partials[part]->results;
        for (size_t id = 0; part > 0 && id < aggs->all.len; id++) {
            if (!merge_shape(aggs->all.items[id], &merged->shapes[id], &partials[part]->shapes[id],
                             err))
                return NULL;
        }
    }
    return agg_merge_lists(aggs->top, results, count, arena, &merged->results, err) ? merged : NULL;
}

void agg_render_open(AggRender *render, const Agg *agg, Str name, const Json *meta)
{
    if (render->options->typed_keys) {
        const AggType *type = agg->type;
        render->text.len = 0;
        buf_append_str(
            &render->text,
            str_from(type->typed_name ? type->typed_name(&render->shapes[agg->id]) : type->name));
        buf_append_char(&render->text, '#');
        buf_append_str(&render->text, name);
        name = buf_str(&render->text);
    }
    json_key_str(render->out, name);
    json_begin_object(render->out);
    if (meta) {
        json_key(render->out, "meta");
        json_value(render->out, meta);
    }
}

bool agg_render_list(AggRender *render, AggList list, void *const *results, Error *err)
{
    Shown *shown = render->shown;
    void **slots = NULL;
    if (shown && !(slots = shown_begin_children(render, err)))
        return false;
    render->shown = NULL;
    for (size_t i = 0; i < list.len; i++) {
        const Agg *agg = list.items[i];
        void *result = results ? results[i] : NULL;
        agg_render_open(render, agg, agg->name, agg->meta);
        if (agg->scope ? !pipelines_render(agg, &result, render, err)
                       : !agg->type->render(agg, result, render, err))
            return false;
        json_end_object(render->out);
        if (slots)
            slots[i] = result;
    }
    render->shown = shown;
    if (shown)
        shown_end_children(render);
    return list.len == 0 || task_check(render->options->task, err);
}

bool aggs_render(const Aggs *aggs, AggPartial *partial, const AggRenderOptions *options,
                 JsonWriter *out, Error *err)
{
    AggRenderOptions own = *options;
    if (aggs->scope) /* Pipelines move what is written. */
        own.late_hits = NULL;
    AggRender render = {.options = &own,
                        .shapes = partial->shapes,
                        .out = out,
                        .arena = arena_create(&options->task->budget)};
    json_begin_object(out);
    bool ok = aggs->scope ? pipelines_render_top(aggs, partial->results, &render, err)
                          : agg_render_list(&render, aggs->top, partial->results, err);
    json_end_object(out);
    buf_free(&render.text);
    arena_free(render.arena);
    return ok || breaker_blame(err, AGG_MEMORY_LABEL);
}

bool agg_render_count_bucket(AggRender *render, Error *err)
{
    return agg_check_bucket_count(++render->buckets, render->options->max_buckets, err) &&
           task_check(render->options->task, err);
}

Str agg_render_key_text(AggRender *render, const Agg *agg, int64_t key)
{
    render->text.len = 0;
    value_format_key(&render->shapes[agg->id].format, key, &render->text);
    return buf_str(&render->text);
}

Str agg_render_double_text(AggRender *render, const Agg *agg, double value)
{
    render->text.len = 0;
    value_format_double(&render->shapes[agg->id].format, value, &render->text);
    return buf_str(&render->text);
}
