/* `_segments`, `_recovery` and `_shard_stores`: a few facts about each shard. */
#include "rest/indices/reports.h"
#include "node/node.h"
#include "shard/segment_list.h"

void put_shard_counts(RestCall *call, IndexList indices)
{
    Health health = {0};
    VEC_FOR_EACH(index, &indices)
        health_add(&health, *index, ALL_SHARDS, call->arena);
    json_put_object(&call->out, "_shards");
    json_put_int(&call->out, "total", health.active + health.unassigned);
    json_put_int(&call->out, "successful", health.active);
    json_put_int(&call->out, "failed", health.unassigned_primaries);
    json_end_object(&call->out);
}

void put_shard_routing(RestCall *call)
{
    json_put_object(&call->out, "routing");
    json_put_text(&call->out, "state", "STARTED");
    json_put_bool(&call->out, "primary", true);
    json_put_text(&call->out, "node", call->node->id);
    json_put_null(&call->out, "relocating_node");
    json_end_object(&call->out);
}

/* Writes its part of `shards`, or returns false if it has none. `failure` is NULL for a working
 * shard. */
typedef bool (*ShardWriter)(RestCall *call, Index *index, int number, const Error *failure);

/* An index of which no shard has anything to say is left out. */
static void put_indices(RestCall *call, IndexList indices, ShardWriter write, bool as_array)
{
    JsonWriter *out = &call->out;
    VEC_FOR_EACH(index, &indices) {
        JsonMark start = json_mark(out);
        bool any = false;
        json_key_str(out, index_name(*index));
        json_begin_object(out);
        (as_array ? json_put_array : json_put_object)(out, "shards");
        for (int number = 0; number < index_shard_count(*index); number++) {
            Error failure;
            Shard *shard = index_shard(*index, number, call->arena, &failure);
            any |= write(call, *index, number,
                         shard && shard_check(shard, &failure) ? NULL : &failure);
        }
        (as_array ? json_end_array : json_end_object)(out);
        json_end_object(out);
        if (!any)
            json_rewind(out, start);
    }
}

/* Segments have no lasting names, so they go by their places. */
static bool write_segments(RestCall *call, Index *index, int number, const Error *failure)
{
    JsonWriter *out = &call->out;
    Error unused;
    if (failure)
        return false;
    SegmentSummaries segments =
        shard_list_segments(index_shard(index, number, call->arena, &unused), call->arena);
    int64_t committed = 0, searchable = 0;
    json_put_array(out, arena_format(call->arena, "%d", number).ptr);
    json_begin_object(out);
    put_shard_routing(call);
    json_put_object(out, "segments");
    for (size_t i = 0; i < segments.len; i++) {
        const SegmentSummary *segment = &segments.items[i];
        committed += segment->committed;
        searchable += segment->searchable;
        json_put_object(out, arena_format(call->arena, "_%zu", i).ptr);
        json_put_int(out, "generation", (int64_t)i);
        json_put_int(out, "num_docs", segment->docs.live);
        json_put_int(out, "deleted_docs", segment->docs.deleted);
        json_put_int(out, "size_in_bytes", segment->bytes);
        json_put_bool(out, "committed", segment->committed);
        json_put_bool(out, "search", segment->searchable);
        json_put_text(out, "version", TRAWL_VERSION);
        json_put_bool(out, "compound", true);
        json_end_object(out);
    }
    json_end_object(out);
    json_put_int(out, "num_committed_segments", committed);
    json_put_int(out, "num_search_segments", searchable);
    json_end_object(out);
    json_end_array(out);
    return true;
}

static bool get_segments(RestCall *call, Error *err)
{
    IndexList indices;
    if (!rest_indices(call, INDICES_OPTIONS_DEFAULT, &indices, err))
        return false;
    json_begin_object(&call->out);
    put_shard_counts(call, indices);
    json_put_object(&call->out, "indices");
    put_indices(call, indices, write_segments, false);
    json_end_object(&call->out);
    json_end_object(&call->out);
    return true;
}

static bool write_recovery(RestCall *call, Index *index, int number, const Error *failure)
{
    JsonWriter *out = &call->out;
    if (failure)
        return false;
    ShardOpening opening = index_shard_opening(index, number);
    json_begin_object(out);
    json_put_int(out, "id", number);
    json_put_text(out, "type", opening.was_new ? "EMPTY_STORE" : "EXISTING_STORE");
    json_put_text(out, "stage", "DONE");
    json_put_bool(out, "primary", true);
    json_put_int(out, "start_time_in_millis", opening.start_millis);
    json_put_int(out, "stop_time_in_millis", opening.stop_millis);
    json_put_int(out, "total_time_in_millis", opening.stop_millis - opening.start_millis);
    json_put_object(out, "source");
    json_end_object(out);
    json_put_object(out, "target");
    json_put_text(out, "id", call->node->id);
    json_put_string(out, "name", call->node->name);
    json_end_object(out);
    json_end_object(out);
    return true;
}

static bool get_recovery(RestCall *call, Error *err)
{
    IndexList indices;
    bool active_only = false;
    if (!rest_param_bool(call, "active_only", &active_only, err) ||
        !rest_indices(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &indices, err))
        return false;
    json_begin_object(&call->out);
    /* An index is listed only once its shards have recovered. */
    if (!active_only)
        put_indices(call, indices, write_recovery, true);
    json_end_object(&call->out);
    return true;
}

static bool write_store(RestCall *call, Index *index, int number, const Error *failure)
{
    JsonWriter *out = &call->out;
    StrList wanted = rest_param_list(call, "status");
    Health health = {0};
    health_add(&health, index, number, call->arena);
    bool shown = wanted.len == 0 && health.status != HEALTH_GREEN;
    VEC_FOR_EACH(status, &wanted)
        shown |= str_is(*status, "all") || str_is(*status, health_status_name(health.status));
    if (!shown)
        return false;
    json_put_object(out, arena_format(call->arena, "%d", number).ptr);
    json_put_array(out, "stores");
    json_begin_object(out);
    json_put_object(out, call->node->id);
    json_put_string(out, "name", call->node->name);
    json_end_object(out);
    json_put_text(out, "allocation", failure ? "unused" : "primary");
    if (failure) {
        json_put_object(out, "store_exception");
        json_error_members(out, failure);
        json_end_object(out);
    }
    json_end_object(out);
    json_end_array(out);
    json_end_object(out);
    return true;
}

static bool get_shard_stores(RestCall *call, Error *err)
{
    IndexList indices;
    StrList wanted = rest_param_list(call, "status");
    int choice;
    VEC_FOR_EACH(status, &wanted) {
        Json given = json_of_string(STR("status"), *status);
        if (!json_read_choice(&given, (const char *const[]){"green", "yellow", "red", "all", NULL},
                              &choice, err))
            return false;
    }
    if (!rest_indices(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &indices, err))
        return false;
    json_begin_object(&call->out);
    json_put_object(&call->out, "indices");
    put_indices(call, indices, write_store, false);
    json_end_object(&call->out);
    json_end_object(&call->out);
    return true;
}

#define RECOVERY_PARAMS "active_only detailed " REST_INDICES_PARAMS
#define STORES_PARAMS "status " REST_INDICES_PARAMS

ROUTE_LIST(report_routes, {HTTP_GET, "/_segments", get_segments, BODY_NONE, REST_INDICES_PARAMS},
           {HTTP_GET, "/{index}/_segments", get_segments, BODY_NONE, REST_INDICES_PARAMS},
           {HTTP_GET, "/_recovery", get_recovery, BODY_NONE, RECOVERY_PARAMS},
           {HTTP_GET, "/{index}/_recovery", get_recovery, BODY_NONE, RECOVERY_PARAMS},
           {HTTP_GET, "/_shard_stores", get_shard_stores, BODY_NONE, STORES_PARAMS},
           {HTTP_GET, "/{index}/_shard_stores", get_shard_stores, BODY_NONE, STORES_PARAMS});
