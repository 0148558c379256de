#include "node/search/search.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/search/paging/point_in_time.h"
#include "node/search/pins.h"
#include "node/search/placement.h"
#include "node/search/prepare.h"
#include "node/search/winners.h"

bool node_search(Node *node, const Snapshot *snapshot, const SearchOrder *order, Task *task,
                 Arena *arena, SearchOutcome *outcome, Error *err)
{
    *outcome = (SearchOutcome){.request = order->scope.request,
                               .max_buckets = order->scope.max_buckets,
                               .start_nanos = clock_nanos(),
                               .write_hit = winners_write};
    Snapshot *current = arena_copy(arena, snapshot, sizeof *snapshot);
    /* Each new attempt has one copy fewer to choose from. */
    for (;;) {
        Arena *attempt = node_is_alone(node) ? arena : arena_create_child(arena);
        FanOut *fan_out = arena_new(attempt, FanOut);
        *fan_out = (FanOut){current, arena, *order, task, .arena = attempt};
        fan_out->order.scope.node_id = str_from(node->id);
        fan_out_open(fan_out, node);
        if (fan_out_rank(fan_out, &outcome->partial, err) &&
            (outcome->hits = winners_open(fan_out, outcome->partial.hits, err))) {
            outcome->corpus = fan_out->order.scope.corpus;
            return true;
        }
        bool again = fan_out->has_retreated;
        if (attempt != arena)
            arena_free(attempt);
        if (!again || !task_check(task, err))
            return false;
    }
}

bool search_read_hit(const SearchOutcome *outcome, StoredHit *stored, Error *err)
{
    return winners_read(outcome->hits, stored, err);
}

static const char *target_fault(const SearchTarget *target, const SearchRequest *request)
{
    if (!request->point_in_time.id.ptr)
        return request->slicing.max
                   ? "[slice] can only be used with [scroll] or [point-in-time] requests"
                   : NULL;
    if (target->indices.len)
        return "[indices] cannot be used with point in time. Do not specify any index with point "
               "in time.";
    IndicesOptions given = target->options, usual = INDICES_OPTIONS_DEFAULT;
    if (given.ignore_unavailable != usual.ignore_unavailable ||
        given.allow_no_indices != usual.allow_no_indices ||
        given.expand_open != usual.expand_open || given.expand_closed != usual.expand_closed ||
        given.expand_hidden != usual.expand_hidden)
        return "[indicesOptions] cannot be used with point in time";
    if (target->routing.len)
        return "[routing] cannot be used with point in time";
    return target->preference.len ? "[preference] cannot be used with point in time" : NULL;
}

bool search_target_check(const SearchTarget *target, const SearchRequest *request, Error *err)
{
    const char *fault = target_fault(target, request);
    return !fault || error_invalid_request(err, "%s", fault);
}

bool search_run_begin(SearchRun *run, Error *err)
{
    const PointInTime *point = &run->request->point_in_time;
    Federation *federation;
    if (!search_target_check(&run->target, run->request, err) ||
        !(point->id.ptr
              ? federation_of_id(run->node, PIN_POINT_IN_TIME, point->id, run->arena, &federation,
                                 err)
              : federation_of_target(run->node, &run->target, run->arena, &federation, err)))
        return false;
    if (!federation)
        return true;
    federation->target = run->target;
    federation->keep_alive_millis = point->keep_alive_millis;
    SearchOrder order = {.scope.request = run->request};
    return pin_check_keep_alive(run->node, point->keep_alive_millis, err) &&
           search_settle(run->node, &run->target, &(Snapshot){0}, run->task, run->arena, &order,
                         err) &&
           (run->federated =
                federated_search_begin(federation, &order, run->task, run->arena, err));
}

bool search_run_end(SearchRun *run, SearchOutcome *outcome, Error *err)
{
    if (run->federated)
        return federated_search_end(run->federated, outcome, err);
    Node *node = run->node;
    const SearchRequest *request = run->request;
    Task *task = run->task;
    Arena *arena = run->arena;
    Snapshot snapshot;
    SearchOrder order = {.scope.request = request};
    return (request->point_in_time.id.ptr
                ? point_in_time_use(node, &request->point_in_time, arena, &snapshot, err)
                : snapshot_take(node, &run->target, request->routable_query, task, arena, &snapshot,
                                err)) &&
           snapshot_cut(&snapshot, &request->slicing, true, task, arena, err) &&
           search_prepare(node, &run->target, &snapshot, task, arena, &order, err) &&
           node_search(node, &snapshot, &order, task, arena, outcome, err);
}

bool node_search_target(Node *node, const SearchTarget *target, const SearchRequest *request,
                        Task *task, Arena *arena, SearchOutcome *outcome, Error *err)
{
    SearchRun run = {node, *target, request, task, .arena = arena};
    return search_run_begin(&run, err) && search_run_end(&run, outcome, err);
}
