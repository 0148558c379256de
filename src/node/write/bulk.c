#include "node/stream/routing.h"
#include "node/write/authorization.h"
#include "node/write/delivery.h"
#include "node/write/pipelines.h"
#include "node/write/remote/refresh.h"
#include "node/write/targets.h"

static void refresh_items(Works *works, Bulk *bulk, Task *task)
{
    if (bulk->refresh == REFRESH_WAIT && bulk->only_waiting)
        *bulk->only_waiting = true;
    refresh_holders(works->node, works->shards, bulk->refresh, task);
    VEC_FOR_EACH(item, bulk) {
        if (item->error)
            continue;
        item->forced_refresh = item->shard->forced_refresh && item->result != RESULT_NOOP;
        item->error = item->shard->error;
    }
}

bool bulk_item_check_address(const BulkItem *item, Error *err)
{
    const char *fault = NULL;
    if (item->index.len == 0)
        fault = "index is missing";
    else if (item->id.ptr ? item->id.len == 0 : item->action == ACTION_DELETE)
        fault = "id is missing";
    else if (!item->id.ptr && (item->condition.kind >= CONDITION_EXTERNAL ||
                               item->condition.kind == CONDITION_SEQ_NO))
        fault = "an id must be provided if version type or value are set";
    else if (item->id.len > ID_BYTES_MAX)
        fault = "id is too long, must be no longer than 512 bytes";
    else if (item->routing.len > TERM_MAX_BYTES)
        fault = "routing is too long, must be no longer than 32766 bytes";
    return !fault || error_invalid_request(err, "%s", fault);
}

void bulk_execute(Node *node, Bulk *bulk, Task *task)
{
    authorize_items(node, bulk, task->arena);
    run_pipelines(node, bulk, task);
    if (bulk->piped) /* They may have changed an index or an id. */
        authorize_items(node, bulk, task->arena);
    route_to_streams(node, bulk, task);
    Works works = {.node = node, .arena = task->arena};
    aim_items(&works, bulk, task);
    deliver_items(&works, bulk, task);
    if (bulk->refresh != REFRESH_NONE)
        refresh_items(&works, bulk, task);
    if (bulk->piped)
        settle_dropped(bulk);
}
