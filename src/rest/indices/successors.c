/* New indices that follow from old ones: rollover, clone, shrink, split and downsample. */
#include "node/admin/downsample.h"
#include "node/admin/resize.h"
#include "node/admin/rollover.h"
#include "rest/indices/common.h"

static void write_outcome(const Rollover *rollover, bool copies_met, JsonWriter *out)
{
    json_begin_object(out);
    json_put_bool(out, "acknowledged",
                  rollover->rolled_over || (rollover->lazy && !rollover->dry_run));
    json_put_bool(out, "shards_acknowledged", copies_met);
    json_put_string(out, "old_index", rollover->old_index);
    json_put_string(out, "new_index", rollover->new_index);
    json_put_bool(out, "rolled_over", rollover->rolled_over);
    json_put_bool(out, "dry_run", rollover->dry_run);
    json_put_bool(out, "lazy", rollover->lazy);
    json_put_object(out, "conditions");
    VEC_FOR_EACH(condition, &rollover->conditions) {
        json_key_str(out, condition->label);
        json_bool(out, condition->met);
    }
    json_end_object(out);
    json_end_object(out);
}

static bool roll_over(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err), *conditions = json_get(body, "conditions");
    Rollover rollover = {.target = rest_param(call, "index"),
                         .new_name = rest_param(call, "target")};
    int copies;
    if (!body || !rest_param_bool(call, "dry_run", &rollover.dry_run, err) ||
        !rest_param_bool(call, "lazy", &rollover.lazy, err) ||
        !wanted_copies_read(call, &copies, err) ||
        !recipe_from_body(body, "conditions", "rollover", call->arena, &rollover.recipe, err) ||
        (conditions &&
         !rollover_conditions_read(conditions, call->arena, &rollover.conditions, err)))
        return false;
    if (!node_rollover(call->node, &rollover, call->arena, err))
        return false;
    Index *created =
        rollover.rolled_over ? node_index(call->node, rollover.new_index, call->arena, err) : NULL;
    write_outcome(&rollover,
                  created && wanted_copies_await(call, copies, index_meta(created, call->arena)),
                  &call->out);
    return true;
}

static bool resize(RestCall *call, Error *err)
{
    Str api = call->request->segments.items[1];
    Resize request = {.kind = str_is(api, "_clone")    ? RESIZE_CLONE
                              : str_is(api, "_shrink") ? RESIZE_SHRINK
                                                       : RESIZE_SPLIT,
                      .source = rest_param(call, "index"),
                      .target = rest_param(call, "target")};
    const Json *body = rest_body(call, err);
    int copies;
    if (!body || !wanted_copies_read(call, &copies, err) ||
        !recipe_from_body(body, NULL, "resize", call->arena, &request.recipe, err))
        return false;
    const IndexMeta *meta = node_resize_index(call->node, &request, &call->task, err);
    return meta && reply_created(call, meta, copies);
}

static bool downsample(RestCall *call, Error *err)
{
    Downsample request = {.source = rest_param(call, "index"),
                          .target = rest_param(call, "target")};
    const Json *body = rest_body(call, err);
    if (!body || !downsample_parse(body, &request, err) ||
        !node_downsample(call->node, &request, &call->task, err))
        return false;
    return rest_acknowledge(call);
}

#define RESIZE_PARAMS "wait_for_active_shards " REST_TIMEOUT_PARAMS
#define ROLLOVER_PARAMS RESIZE_PARAMS " dry_run lazy"

ROUTE_LIST(successor_routes,
           {HTTP_POST, "/{index}/_rollover", roll_over, BODY_OPTIONAL, ROLLOVER_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_POST, "/{index}/_rollover/{target}", roll_over, BODY_OPTIONAL, ROLLOVER_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_POST, "/{index}/_downsample/{target}", downsample, BODY_OPTIONAL,
            REST_TIMEOUT_PARAMS, NEED_MANAGE_INDEX},
           {HTTP_PUT | HTTP_POST, "/{index}/_clone/{target}", resize, BODY_OPTIONAL, RESIZE_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_PUT | HTTP_POST, "/{index}/_shrink/{target}", resize, BODY_OPTIONAL, RESIZE_PARAMS,
            NEED_MANAGE_INDEX},
           {HTTP_PUT | HTTP_POST, "/{index}/_split/{target}", resize, BODY_OPTIONAL, RESIZE_PARAMS,
            NEED_MANAGE_INDEX});
