/* `scripted_metric`. Collecting only notes each owner's documents. The scripts run in `finish`, so
 * a bucket has one state on each shard, sees its documents in order, and costs nothing if its
 * parent drops it. A result is the list of what `combine_script` gave, packed. */
#include "agg/agg.h"
#include "agg/finish_script.h"
#include "query/script/doc_script.h"
#include "script/pack.h"
#include <stdlib.h>

typedef enum Stage { INIT, MAP, COMBINE, REDUCE, STAGES } Stage;

static const struct {
    const char *option;
    ScriptContext context;
} stages[STAGES] = {{"init_script", SCRIPT_FOR_STATE},
                    {"map_script", SCRIPT_FOR_STATE_MAP},
                    {"combine_script", SCRIPT_FOR_STATE},
                    {"reduce_script", SCRIPT_FOR_STATES}};

typedef struct ScriptedAgg {
    Agg base;
    ScriptSpec specs[STAGES];
    const Script *scripts[STAGES]; /* That of INIT may be NULL. */
    const Error *unresolved;
} ScriptedAgg;

typedef struct ScriptedBound {
    BoundAgg base;
    const ShardContext *shard;
    const DocScript *map;
} ScriptedBound;

/* An owner's documents in one window. */
typedef struct Stretch {
    uint32_t first_doc; /* The window's, in the view. */
    uint32_t count;
    const uint32_t *docs;
    const float *scores; /* NULL unless the script reads them. */
} Stretch;

typedef VEC(Stretch) Stretches;

/* By their numbers in the view. Those of one window are together. */
typedef struct NotedDocs {
    VEC(uint32_t) docs;
    VEC(float) scores;
} NotedDocs;

typedef struct ScriptedCollector {
    Collector base;
    VEC(NotedDocs) docs; /* By owner. */
} ScriptedCollector;

typedef struct ScriptedMemo {
    ScriptRun *init, *combine;
    Buf packed;
    DocScriptRun *map;
    Stretches stretches;
} ScriptedMemo;

typedef struct ShardState {
    uint32_t shard;
    Str packed;
} ShardState;

typedef struct ShardStates {
    ShardState *items;
    size_t len;
} ShardStates;

static void put_members(const Json *object, JsonWriter *out)
{
    JSON_FOR_EACH(member, object) {
        json_key_str(out, member->key);
        json_value(out, member);
    }
}

static bool add_params(ScriptSpec *spec, const Json *shared, Arena *arena, Error *err)
{
    if (!shared || !spec->params) {
        spec->params = shared ? shared : spec->params;
        return true;
    }
    JsonWriter out = {0};
    json_begin_object(&out);
    put_members(shared, &out);
    put_members(spec->params, &out);
    json_end_object(&out);
    spec->params = json_parse(arena, buf_str(&out.buf), err);
    buf_free(&out.buf);
    return spec->params ||
           error_wrap(err, ERR_ILLEGAL_ARGUMENT,
                      "A parameter name is used in both aggregation and script parameters");
}

static bool is_option(const Json *member)
{
    for (Stage stage = 0; stage < STAGES; stage++) {
        if (json_key_is(member, stages[stage].option))
            return true;
    }
    return json_key_is(member, "params");
}

/* A stored script for the shards need only be where they are, which may be another cluster. */
static bool compile(ScriptedAgg *agg, Stage stage, Arena *arena, Error *err)
{
    const ScriptSpec *spec = &agg->specs[stage];
    if (stage == REDUCE)
        return finish_script_compile(spec, stages[stage].context, arena, &agg->scripts[stage], err);
    if ((agg->scripts[stage] = script_compile(spec, stages[stage].context, arena, err)))
        return true;
    agg->unresolved = arena_copy(arena, err, sizeof *err);
    return err->kind == ERR_NOT_FOUND;
}

static bool scripted_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    ScriptedAgg *agg = (ScriptedAgg *)base;
    const Json *params = json_get(body, "params");
    JSON_FOR_EACH(member, body) {
        if (!is_option(member))
            return agg_option_unknown("scripted_metric", member, err);
    }
    if (params && !json_expect(params, JSON_OBJECT, err))
        return false;
    for (Stage stage = 0; stage < STAGES; stage++) {
        const Json *json = json_get(body, stages[stage].option);
        ScriptSpec *spec = &agg->specs[stage];
        if (!json && stage != INIT)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] must not be null: [%.*s]",
                             stages[stage].option, STR_ARG(base->name));
        if (json && (!script_spec_parse(json, spec, err) || !add_params(spec, params, arena, err) ||
                     !compile(agg, stage, arena, err)))
            return false;
    }
    base->needs_scores = !agg->unresolved && script_uses(agg->scripts[MAP], SCRIPT_VARIABLE_SCORE);
    return true;
}

static bool scripted_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    ScriptedBound *bound = (ScriptedBound *)base;
    const ScriptedAgg *agg = (const ScriptedAgg *)base->agg;
    if (agg->unresolved) {
        *err = *agg->unresolved;
        return false;
    }
    bound->shard = shard;
    bound->map = doc_script_bind(&agg->specs[MAP], stages[MAP].context, shard, err);
    return bound->map != NULL;
}

static bool scripted_collect(Collector *base, const AggBatch *batch, Error *err)
{
    ScriptedCollector *collector = (ScriptedCollector *)base;
    if (!agg_reserve(base->arena, &collector->docs, agg_batch_owner_end(batch), err))
        return false;
    uint32_t first = base->run->segment->base + window_base(batch->docs.window);
    const uint16_t *offsets = batch->docs.offsets;
    for (uint32_t from = 0, to; from < batch->docs.count; from = to) {
        uint32_t owner = agg_batch_owner(batch, NULL, from);
        for (to = from + 1; to < batch->docs.count && agg_batch_owner(batch, NULL, to) == owner;)
            to++;
        NotedDocs *own = &collector->docs.items[batch->first_owner + owner];
        size_t len = own->docs.len;
        if (!agg_reserve(base->arena, &own->docs, len + to - from, err) ||
            (base->agg->needs_scores &&
             !agg_reserve(base->arena, &own->scores, len + to - from, err)))
            return false;
        for (uint32_t i = from; i < to; i++)
            own->docs.items[len + i - from] = first + offsets[i];
        for (uint32_t i = from; base->agg->needs_scores && i < to; i++)
            own->scores.items[len + i - from] = base->run->scores[offsets[i]];
        own->docs.len += to - from;
    }
    return true;
}

static ScriptRun *open_run(const ScriptedAgg *agg, Stage stage, Task *task, Arena *arena)
{
    const Script *script = agg->scripts[stage];
    return script ? script_run_create(script, agg->specs[stage].params, task, arena) : NULL;
}

static void free_packed(void *memo)
{
    buf_free(&((ScriptedMemo *)memo)->packed);
}

static ScriptedMemo *memo_for(const ScriptedBound *bound, AggFinish *finish)
{
    const ScriptedAgg *agg = (const ScriptedAgg *)bound->base.agg;
    ScriptedMemo *memo = finish->memos[agg->base.id];
    if (memo)
        return memo;
    memo = finish->memos[agg->base.id] = arena_new(finish->lasting, ScriptedMemo);
    memo->init = open_run(agg, INIT, bound->shard->task, finish->lasting);
    memo->combine = open_run(agg, COMBINE, bound->shard->task, finish->lasting);
    memo->packed.budget = arena_budget(finish->lasting);
    arena_defer(finish->lasting, free_packed, memo);
    memo->map = doc_script_open(bound->map, finish->lasting);
    doc_script_keep_values(memo->map);
    return memo;
}

static int compare_stretches(const void *a, const void *b)
{
    return COMPARE(((const Stretch *)a)->first_doc, ((const Stretch *)b)->first_doc);
}

static Stretch stretch_from(const View *view, const NotedDocs *own, size_t start)
{
    const uint32_t *docs = own->docs.items + start;
    const ViewSegment *segment = view_segment_holding(view, docs[0]);
    uint32_t window = window_of(docs[0] - segment->base), size = view_window_docs(segment, window);
    Stretch stretch = {segment->base + window_base(window), 1, docs,
                       own->scores.items ? own->scores.items + start : NULL};
    size_t most = MIN(own->docs.len - start, (size_t)WINDOW_DOCS);
    while (stretch.count < most && docs[stretch.count] - stretch.first_doc < size)
        stretch.count++;
    return stretch;
}

static bool gather_docs(const ScriptedBound *bound, AggFinish *finish, AggSlots slots,
                        Stretches *all, Error *err)
{
    bool in_order = true;
    all->len = 0;
    VEC_FOR_EACH(slot, &slots) {
        const ScriptedCollector *collector = agg_slot_collector(finish, bound->base.agg, *slot);
        if (slot->owner >= collector->docs.capacity)
            continue;
        const NotedDocs *own = &collector->docs.items[slot->owner];
        for (size_t at = 0; at < own->docs.len; at += all->items[all->len++].count) {
            if (!agg_reserve(finish->lasting, all, all->len + 1, err))
                return false;
            Stretch *added = &all->items[all->len];
            *added = stretch_from(bound->shard->view, own, at);
            in_order &= all->len == 0 || added[-1].first_doc <= added->first_doc;
        }
    }
    if (!in_order)
        qsort(all->items, all->len, sizeof(Stretch), compare_stretches);
    return true;
}

/* Several stretches of one window may interleave, so a bitset puts them in order. */
static const Stretch *join_window(const Stretch *stretch, const Stretch *end, DocBatch *batch,
                                  uint16_t *offsets, float *scores)
{
    uint32_t first_doc = stretch->first_doc;
    bool has_scores = stretch->scores != NULL;
    if (stretch + 1 == end || stretch[1].first_doc != first_doc) {
        batch->count = stretch->count;
        for (uint32_t i = 0; i < stretch->count; i++) {
            offsets[i] = (uint16_t)(stretch->docs[i] - first_doc);
            scores[i] = has_scores ? stretch->scores[i] : 0;
        }
        return stretch + 1;
    }
    WindowBits docs = {0};
    float by_offset[WINDOW_DOCS] = {0};
    for (; stretch < end && stretch->first_doc == first_doc; stretch++) {
        for (uint32_t i = 0; i < stretch->count; i++) {
            window_add(&docs, stretch->docs[i] - first_doc);
            by_offset[stretch->docs[i] - first_doc] = stretch->scores ? stretch->scores[i] : 0;
        }
    }
    batch->count = window_list(&docs, offsets);
    for (uint32_t i = 0; i < batch->count; i++)
        scores[i] = by_offset[offsets[i]];
    return stretch;
}

static bool map_docs(const ShardContext *shard, ScriptedMemo *memo, Error *err)
{
    for (size_t at = 0; at < memo->stretches.len;) {
        const Stretch *first = memo->stretches.items, *stretch = first + at;
        const ViewSegment *segment = view_segment_holding(shard->view, stretch->first_doc);
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        float scores[WINDOW_DOCS];
        DocBatch batch = {.window = window_of(stretch->first_doc - segment->base),
                          .offsets = offsets};
        at = (size_t)(join_window(stretch, first + memo->stretches.len, &batch, offsets, scores) -
                      first);
        doc_script_enter(memo->map, segment);
        if (!doc_script_apply(memo->map, &batch, scores, err) || !task_check(shard->task, err))
            return false;
    }
    return true;
}

static bool pack(ScriptedMemo *memo, ScriptRun *run, ScriptValue value, Error *err)
{
    memo->packed.len = 0;
    return script_pack(run, value, &memo->packed, err);
}

/* Makes `state`, which `from` holds, that of `run`. */
static bool hand_over(ScriptedMemo *memo, ScriptRun *run, ScriptRun *from, ScriptValue *state,
                      Error *err)
{
    script_reset(run);
    if (from &&
        !(pack(memo, from, *state, err) && script_unpack(run, buf_str(&memo->packed), state, err)))
        return false;
    *state = from ? *state : script_new_map(run);
    script_set(run, SCRIPT_VARIABLE_STATE, *state);
    return true;
}

static bool scripted_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result,
                            Error *err)
{
    const ScriptedBound *bound = (const ScriptedBound *)base;
    ScriptedMemo *memo = memo_for(bound, finish);
    ScriptRun *map = doc_script_run(memo->map);
    ScriptValue state = script_null(), combined;
    if (memo->init &&
        !(hand_over(memo, memo->init, NULL, &state, err) && script_run(memo->init, &combined, err)))
        return false;
    if (!gather_docs(bound, finish, slots, &memo->stretches, err) ||
        !hand_over(memo, map, memo->init, &state, err) || !map_docs(bound->shard, memo, err) ||
        !hand_over(memo, memo->combine, map, &state, err) ||
        !script_run(memo->combine, &combined, err) || !pack(memo, memo->combine, combined, err))
        return false;
    ShardState own = {bound->shard->position,
                      arena_copy_str(finish->arena, buf_str(&memo->packed))};
    ShardStates states = {arena_copy(finish->arena, &own, sizeof own), 1};
    *result = arena_copy(finish->arena, &states, sizeof states);
    return true;
}

static int compare_shards(const void *a, const void *b)
{
    return COMPARE(((const ShardState *)a)->shard, ((const ShardState *)b)->shard);
}

static bool scripted_merge(UNUSED const Agg *agg, void *const *parts, size_t count, Arena *arena,
                           void **result, UNUSED Error *err)
{
    VEC(ShardState) all = {0};
    for (size_t i = 0; i < count; i++) {
        VEC_FOR_EACH(state, (const ShardStates *)parts[i])
            vec_push(arena, &all, *state);
    }
    if (all.len > 1)
        qsort(all.items, all.len, sizeof *all.items, compare_shards);
    *(ShardStates *)parts[0] = (ShardStates){all.items, all.len};
    *result = parts[0];
    return true;
}

static void scripted_transfer(UNUSED const Agg *agg, void **result, Transfer *t)
{
    ShardStates *states = transfer_object(t, result, sizeof *states);
    transfer_list(t, states, SIZE_MAX);
    VEC_FOR_EACH(state, states) {
        transfer_position(t, &state->shard);
        transfer_str(t, &state->packed);
    }
}

/* A bucket that no shard has gets one null state, as in Elasticsearch. */
static bool scripted_render(const Agg *agg, const void *result, AggRender *render, Error *err)
{
    ScriptRun **known = arena_local(render->arena, agg, sizeof(ScriptRun *));
    if (!*known)
        *known = open_run((const ScriptedAgg *)agg, REDUCE, render->options->task, render->arena);
    ScriptRun *run = *known;
    const ShardStates *states = result;
    size_t count = states ? states->len : 1;
    ScriptValue *values = arena_array(render->arena, ScriptValue, count), reduced;
    script_reset(run);
    for (size_t i = 0; states && i < count; i++) {
        if (!script_unpack(run, states->items[i].packed, &values[i], err))
            return false;
    }
    script_set(run, SCRIPT_VARIABLE_STATES, script_new_list(run, values, count));
    json_key(render->out, "value");
    return script_run(run, &reduced, err) && script_write_json(run, reduced, render->out, err);
}

const AggType scripted_metric_agg_type = {
    .name = "scripted_metric",
    .agg_size = sizeof(ScriptedAgg),
    .bound_size = sizeof(ScriptedBound),
    .collector_size = sizeof(ScriptedCollector),
    .parse = scripted_parse,
    .bind = scripted_bind,
    .collect = scripted_collect,
    .finish = scripted_finish,
    .merge = scripted_merge,
    .transfer = scripted_transfer,
    .render = scripted_render,
};
