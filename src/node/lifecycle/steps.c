#include "node/lifecycle/steps.h"
#include "base/clock.h"
#include "base/log.h"
#include "base/units.h"
#include "node/admin/rollover.h"
#include "node/change.h"
#include "node/lifecycle/downsampling.h"
#include "node/lifecycle/policies.h"
#include "node/lifecycle/schedule.h"
#include "node/stream/streams.h"

/* Leaves `*meta` NULL if there is nothing to do for this index. */
static bool look_up(Node *node, const ClusterState *state, Str name, Arena *arena,
                    const IndexMeta **meta, Schedule *schedule, Error *err)
{
    *meta = cluster_state_index(state, name);
    if (*meta && !schedule_of(node, state, *meta, arena, schedule, err))
        return false;
    if (*meta && (schedule->manager == MANAGER_NONE ||
                  (schedule->manager == MANAGER_ILM && ilm_is_stopped(state))))
        *meta = NULL;
    return true;
}

static bool check_rollover_alias(const ClusterState *state, const IndexMeta *meta, Str alias,
                                 Error *err)
{
    const IndexGroup *group = cluster_state_group(state, alias);
    if (alias.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "setting [%s] for index [%.*s] is empty or not defined",
                         setting_rollover_alias.name, STR_ARG(meta->name));
    return (group && group->writer && group->writer->index == meta) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "index [%.*s] is not the write index of its [%s] [%.*s]", STR_ARG(meta->name),
                     setting_rollover_alias.name, STR_ARG(alias));
}

static bool roll_over(Node *node, const ClusterState *state, const IndexMeta *meta,
                      const Schedule *schedule, Arena *arena, Error *err)
{
    Rollover rollover = {.target = schedule->stream
                                       ? schedule->stream->name
                                       : setting_str(&setting_rollover_alias, &meta->settings),
                         .only_index = meta->uuid};
    if ((!schedule->stream && !check_rollover_alias(state, meta, rollover.target, err)) ||
        !rollover_conditions_read(schedule->rollover, arena, &rollover.conditions, err))
        return false;
    /* Otherwise an idle stream would gather empty indices. */
    if (!json_get(schedule->rollover, "min_docs"))
        vec_push(arena, &rollover.conditions,
                 (RolloverCondition){.measure = MEASURE_DOCS, .is_minimum = true, .threshold = 1});
    return node_rollover(node, &rollover, arena, err);
}

/* It is decided again while no other change can be made, so a retention that was raised a moment
 * ago is honoured. */
static bool delete_if_expired(Node *node, Str name, Error *err)
{
    Change change = change_begin(node);
    const IndexMeta *meta;
    Schedule schedule;
    bool ok = look_up(node, change.state, name, change.scratch, &meta, &schedule, err);
    if (ok && meta &&
        schedule_has_aged(&schedule, schedule.retention_millis, clock_epoch_millis()) &&
        (ok = blocks_check(meta, ACCESS_DROP, err))) {
        log_info("[%.*s] has outlived its retention of [%s]", STR_ARG(name),
                 units_format_millis(schedule.retention_millis).text);
        ok = change_delete_index(&change, meta, err);
    }
    change_end(&change);
    return ok;
}

bool lifecycle_advance(Node *node, Str index, Task *task, Error *err)
{
    const ClusterState *state = cluster_state(node->cluster, task->arena);
    const IndexMeta *meta;
    Schedule schedule;
    if (!look_up(node, state, index, task->arena, &meta, &schedule, err))
        return false;
    if (!meta)
        return true;
    if (schedule.manager == MANAGER_ILM && !schedule.policy)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "policy [%.*s] does not exist",
                         STR_ARG(setting_str(&setting_lifecycle_name, &meta->settings)));
    if (schedule.origin_millis == NEVER)
        return !schedule.rollover || meta->closed ||
               roll_over(node, state, meta, &schedule, task->arena, err);
    if (schedule_has_aged(&schedule, schedule.retention_millis, clock_epoch_millis()))
        return delete_if_expired(node, index, err);
    const DownsamplingRound *round = due_round(meta, &schedule, clock_epoch_millis());
    return !round || downsample_backing_index(node, meta, &schedule, round, task, err);
}
