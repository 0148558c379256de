/* `_search_shards` and `_shard_skew`: where a search would go, and how evenly routing fills the
 * shards. */
#include "base/clock.h"
#include "node/node.h"
#include "rest/search/common.h"

enum { DEFAULT_HEAVIEST = 5, HEAVIEST_MAX = 1000 };

/* The aliases of an index that the request names, unless it has no other way to the index. */
static void put_aliases(JsonWriter *out, const IndexMeta *meta, StrList expressions)
{
    JsonMark before = json_mark(out);
    bool any = false;
    json_put_array(out, "aliases");
    VEC_FOR_EACH(alias, &meta->aliases) {
        bool named = false;
        VEC_FOR_EACH(expression, &expressions)
            named |= str_matches_glob(alias->name, *expression);
        if (named)
            json_string(out, alias->name);
        any |= named;
    }
    json_end_array(out);
    if (!any)
        json_rewind(out, before);
}

static void put_filter(JsonWriter *out, const IndexScope *scope)
{
    if (scope->filters.len == 0)
        return;
    json_key(out, "filter");
    if (scope->filters.len == 1) {
        json_value(out, scope->filters.items[0]);
        return;
    }
    json_begin_object(out);
    json_put_object(out, "bool");
    json_put_array(out, "should");
    VEC_FOR_EACH(filter, &scope->filters)
        json_value(out, *filter);
    json_end_array(out);
    json_end_object(out);
    json_end_object(out);
}

static void write_copy(JsonWriter *out, const ShardSnapshot *shard, const ShardRoute *route,
                       const Copy *copy, bool is_active)
{
    json_begin_object(out);
    json_put_text(out, "state", is_active ? "STARTED" : "UNASSIGNED");
    json_put_bool(out, "primary", !copy || copy == route_primary(route));
    if (is_active)
        json_put_string(out, "node", copy->node);
    else
        json_put_null(out, "node");
    json_put_null(out, "relocating_node");
    json_put_int(out, "shard", shard->number);
    json_put_string(out, "index", shard->index_name);
    json_end_object(out);
}

/* The copies that a search could read, and first the one that it would. Adds their `nodes`. */
static void write_copies(RestCall *call, const ShardSnapshot *shard, const Members *members,
                         const Preference *preference, StrMap *nodes)
{
    const ShardRoute *route = index_route(shard->index, shard->number, call->arena);
    Str chosen = shard->view ? str_from(call->node->id) : shard->node;
    json_begin_array(&call->out);
    if (shard->failure)
        write_copy(&call->out, shard, route, NULL, false);
    for (int pass = 0; !shard->failure && pass < 2; pass++) {
        VEC_FOR_EACH(copy, &route->copies) {
            if (str_equals(copy->node, chosen) != (pass == 0) || !copy_is_active(copy, members) ||
                !preference_permits(preference, copy->node))
                continue;
            write_copy(&call->out, shard, route, copy, true);
            str_map_entry(call->arena, nodes, copy->node);
        }
    }
    json_end_array(&call->out);
}

static bool search_shards(RestCall *call, Error *err)
{
    SearchTarget target;
    Snapshot snapshot;
    ScopedIndices indices;
    Preference preference;
    if (!search_target_read(call, &target, err) ||
        !preference_parse(call->node, target.preference, call->arena, &preference, err) ||
        !snapshot_take(call->node, &target, NULL, &call->task, call->arena, &snapshot, err) ||
        !node_resolve_search(call->node, target.indices, target.routing, target.options,
                             call->arena, &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "indices");
    VEC_FOR_EACH(index, &indices) {
        json_key_str(out, index->scope.meta->name);
        json_begin_object(out);
        put_aliases(out, index->scope.meta, target.indices);
        put_filter(out, &index->scope);
        json_end_object(out);
    }
    json_end_object(out);
    const Members *members = cluster_state(call->node->cluster, call->arena)->members;
    StrMap nodes = {0};
    json_put_array(out, "shards");
    VEC_FOR_EACH(shard, &snapshot)
        write_copies(call, shard, members, &preference, &nodes);
    json_end_array(out);
    json_put_object(out, "nodes");
    VEC_FOR_EACH(entry, &nodes) {
        json_key_str(out, entry->key);
        json_begin_object(out);
        json_put_string(out, "name", members_find(members, entry->key)->name);
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

/* A shard's document count and its commonest routing values, by way of a search on it alone. */
static bool write_shard_load(RestCall *call, const SearchRequest *request, Snapshot alone,
                             Arena *scratch, int64_t *docs, Error *err)
{
    ShardSnapshot *shard = alone.items;
    shard->position = 0;
    SearchOrder order = {.scope = {.request = request, .max_buckets = HEAVIEST_MAX},
                         .now_millis = clock_epoch_millis()};
    AggRenderOptions options = {.task = &call->task, .max_buckets = HEAVIEST_MAX};
    SearchOutcome outcome;
    if (!node_search(call->node, &alone, &order, &call->task, scratch, &outcome, err))
        return false;
    if (outcome.partial.failures.len) {
        *err = *outcome.partial.failures.items[0];
        return false;
    }
    JsonWriter text = {0};
    const Json *aggs = aggs_render(request->aggs, outcome.partial.aggs, &options, &text, err)
                           ? json_parse(scratch, buf_str(&text.buf), err)
                           : NULL;
    buf_free(&text.buf);
    if (!aggs)
        return false;
    JsonWriter *out = &call->out;
    *docs = outcome.partial.total;
    json_begin_object(out);
    json_put_int(out, "shard", shard->number);
    json_put_int(out, "docs", *docs);
    json_put_array(out, "heaviest_routing");
    JSON_FOR_EACH(bucket, json_get(json_get(aggs, "routing"), "buckets")) {
        json_begin_object(out);
        json_put_string(out, "value", json_get(bucket, "key")->text);
        json_put_int(out, "docs", json_get(bucket, "doc_count")->integer);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

static bool put_index_skew(RestCall *call, const SearchRequest *request, Str name, Error *err)
{
    SearchTarget target = {.indices = {&name, 1}, .options = INDICES_OPTIONS_DEFAULT};
    Snapshot snapshot;
    if (!snapshot_take(call->node, &target, NULL, &call->task, call->arena, &snapshot, err))
        return false;
    JsonWriter *out = &call->out;
    int64_t total = 0, most = 0, docs = 0;
    json_key_str(out, name);
    json_begin_object(out);
    json_put_array(out, "shards");
    VEC_FOR_EACH(shard, &snapshot) {
        Snapshot alone = {shard, 1, .placement = snapshot.placement};
        Arena *scratch = arena_create_child(call->arena);
        if (!write_shard_load(call, request, alone, scratch, &docs, err))
            return false;
        arena_free(scratch);
        total += docs;
        most = MAX(most, docs);
    }
    json_end_array(out);
    json_put_int(out, "docs", total);
    json_put_double(out, "skew", total ? (double)most * (double)snapshot.len / (double)total : 1);
    json_end_object(out);
    return true;
}

static bool shard_skew(RestCall *call, Error *err)
{
    call->reads_only = true;
    int64_t size = DEFAULT_HEAVIEST;
    IndexList indices;
    if (!rest_param_int(call, "size", &size, err) ||
        !rest_indices(call, INDICES_OPTIONS_DEFAULT, &indices, err))
        return false;
    if (size < 1 || size > HEAVIEST_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[size] must be from 1 to %d", HEAVIEST_MAX);
    Str text = arena_format(call->arena,
                            "{\"size\":0,\"track_total_hits\":true,\"aggs\":{\"routing\":"
                            "{\"terms\":{\"field\":\"_routing\",\"size\":%d}}}}",
                            (int)size);
    const Json *body = json_parse(call->arena, text, err);
    SearchRequest request;
    if (!body || !search_request_parse(call->arena, body, NULL, &request, err))
        return false;
    json_begin_object(&call->out);
    json_put_object(&call->out, "indices");
    VEC_FOR_EACH(index, &indices) {
        if (!put_index_skew(call, &request, index_name(*index), err))
            return false;
    }
    json_end_object(&call->out);
    json_end_object(&call->out);
    return true;
}

#define SHARDS_PARAMS "routing preference local master_timeout " REST_INDICES_PARAMS

ROUTE_LIST(shard_routes,
           {HTTP_GET | HTTP_POST, "/_search_shards", search_shards, BODY_NONE, SHARDS_PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_search_shards", search_shards, BODY_NONE,
            SHARDS_PARAMS, NEED_READ},
           {HTTP_GET, "/_shard_skew", shard_skew, BODY_NONE, "size " REST_INDICES_PARAMS,
            NEED_MONITOR_INDEX},
           {HTTP_GET, "/{index}/_shard_skew", shard_skew, BODY_NONE, "size " REST_INDICES_PARAMS,
            NEED_MONITOR_INDEX});
