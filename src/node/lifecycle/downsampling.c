#include "node/lifecycle/downsampling.h"
#include "base/clock.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "codec/date/calendar.h"
#include "mapping/preaggregated.h"
#include "node/admin/downsample.h"
#include "node/admin/quiesce.h"
#include "node/change.h"
#include "node/stream/streams.h"
#include "node/survey.h"

static Str setting_named(const IndexMeta *meta, const char *name)
{
    return setting_str(&(Setting){.name = name}, &meta->settings);
}

/* 0 for an index that is not downsampled. */
static int64_t interval_of(const IndexMeta *meta)
{
    Str text = setting_str(&setting_downsample_interval, &meta->settings);
    int64_t millis;
    Error unused;
    return text.len && units_parse_millis(text, "interval", &millis, &unused) ? millis : 0;
}

const DownsamplingRound *due_round(const IndexMeta *meta, const Schedule *schedule,
                                   int64_t now_millis)
{
    const StreamLifecycle *lifecycle = &schedule->lifecycle;
    if (!mapping_is_time_series(meta->mapping) || meta->closed)
        return NULL;
    for (size_t i = lifecycle->round_count; i-- > 0;) {
        const DownsamplingRound *round = &lifecycle->rounds[i];
        /* A past index is old from birth, and its back-fill must have time to finish. */
        bool settled =
            now_millis - meta->rollover_millis >= MIN(round->after_millis, MILLIS_PER_DAY);
        if (settled && schedule_has_aged(schedule, round->after_millis, now_millis))
            return round->interval_millis > interval_of(meta) ? round : NULL;
    }
    return NULL;
}

static bool block_writes(Node *node, const IndexMeta *source, Arena *arena, Error *err)
{
    Str name = source->name;
    SettingsUpdate update = {0};
    IndexMetaList unused;
    settings_put(arena, &update.settings, str_from(setting_block_write.name), STR("true"));
    return node_alter_settings(node, (IndexSelection){{&name, 1}, INDICES_OPTIONS_DEFAULT}, &update,
                               arena, &unused, err);
}

/* It grows with every write. */
static bool write_mark(Node *node, const IndexMeta *meta, Arena *arena, int64_t *mark, Error *err)
{
    CopyFigures *primaries;
    bool ok = node_survey_primaries(node, meta, arena, &primaries, err);
    *mark = 0;
    for (int number = 0; number < meta->shard_count; number++)
        *mark += primaries[number].shard.max_seq_no;
    return ok;
}

static const IndexMeta *still_there(const Change *change, const IndexMeta *meta)
{
    const IndexMeta *current = cluster_state_index(change->state, meta->name);
    return current && str_equals(current->uuid, meta->uuid) ? current : NULL;
}

/* Removes a target that was made from this source but never took its place. */
static bool clear_leftover(Node *node, const IndexMeta *source, Str target, Error *err)
{
    Change change = change_begin(node);
    const IndexMeta *meta = cluster_state_index(change.state, target);
    bool ok = !meta || cluster_state_owner(change.state, target) || !still_there(&change, source) ||
              !str_equals(setting_named(meta, "index.downsample.source.uuid"), source->uuid) ||
              change_delete_index(&change, meta, err);
    change_end(&change);
    return ok;
}

typedef struct Swap {
    const IndexMeta *source, *target;
    Index *source_index;
    int64_t mark; /* Of the source, from before it was read. */
} Swap;

/* Someone may have lifted the block, or changed the lifecycle, while the target was built. */
static bool swap_indices(Change *change, const Swap *swap, Error *err)
{
    const IndexMeta *source = still_there(change, swap->source);
    const IndexMeta *target = still_there(change, swap->target);
    Schedule schedule;
    if (source &&
        !schedule_of(change->node, change->state, source, change->scratch, &schedule, err))
        return false;
    const DownsamplingRound *round =
        source ? due_round(source, &schedule, clock_epoch_millis()) : NULL;
    if (!round || !target || cluster_state_owner(change->state, target->name) ||
        round->interval_millis < interval_of(target) || !(source->blocks & ACCESS_WRITE))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] or its lifecycle changed while it was being downsampled",
                         STR_ARG(swap->source->name));
    int64_t mark;
    if (!write_mark(change->node, source, change->scratch, &mark, err))
        return false;
    if (swap->mark != mark)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] was written to while it was being downsampled",
                         STR_ARG(source->name));
    if (!blocks_check(source, ACCESS_DROP, err))
        return false;
    IndexMeta *successor = change_copy(change, target);
    successor->rollover_millis = source->rollover_millis;
    DataStream stream = stream_copy(schedule.stream, change->scratch);
    stream.indices.items[stream_position(&stream, source->name)] = successor;
    stream.generation++;
    change_put_stream(change, &stream);
    change_drop(change, source);
    return change_commit(change, err);
}

bool downsample_backing_index(Node *node, const IndexMeta *source, const Schedule *schedule,
                              const DownsamplingRound *round, Task *task, Error *err)
{
    Arena *arena = task->arena;
    Str origin = setting_named(source, "index.downsample.origin.name");
    /* A second round must use the method of the first. */
    Str method = origin.len ? setting_str(&setting_downsample_method, &source->settings)
                            : schedule->lifecycle.method;
    Downsample request = {
        .source = source->name,
        .target = arena_format(arena, "downsample-%.*s-%.*s", STR_ARG(round->interval),
                               STR_ARG(origin.len ? origin : source->name)),
        .interval = round->interval,
        .method = str_is(method, "last_value") ? SAMPLING_LAST_VALUE : SAMPLING_AGGREGATE};
    Swap swap = {.source = source, .source_index = node_index(node, source->name, arena, err)};
    if (!swap.source_index || !clear_leftover(node, source, request.target, err) ||
        !block_writes(node, source, arena, err) ||
        !write_mark(node, source, arena, &swap.mark, err))
        return false;
    if (!(swap.target = node_downsample(node, &request, task, err)))
        return false;
    bool ok = node_quiesce(node, (IndexMetaList){&source, 1, 1}, err);
    Change change = change_begin(node);
    ok = ok && swap_indices(&change, &swap, err);
    change_end(&change);
    Error ignored;
    if (!ok)
        clear_leftover(node, source, request.target, &ignored);
    return ok;
}
