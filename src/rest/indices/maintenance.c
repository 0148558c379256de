/* Refresh, flush, forced merge and clearing caches: one action on every shard of some indices. */
#include "rest/call.h"
#include <inttypes.h>

typedef struct MergeOptions {
    int64_t max_segments;
    bool only_expunge_deletes;
    bool flush;
} MergeOptions;

typedef bool (*ShardAction)(Shard *shard, const MergeOptions *options, Error *err);

static void put_failure(JsonWriter *out, const Error *failure)
{
    json_begin_object(out);
    json_put_int(out, "shard", failure->shard);
    json_put_text(out, "index", failure->index);
    json_put_object(out, "reason");
    json_error_members(out, failure);
    json_end_object(out);
    json_end_object(out);
}

static bool broadcast(RestCall *call, ShardAction action, const MergeOptions *options, Error *err)
{
    IndexList indices;
    if (!rest_indices(call, INDICES_OPTIONS_DEFAULT, &indices, err))
        return false;
    int64_t copies = 0, successful = 0;
    VEC(const Error *) failures = {0};
    VEC_FOR_EACH(index, &indices) {
        const IndexMeta *meta = index_meta(*index, call->arena);
        copies += (int64_t)meta->shard_count * (meta->replica_count + 1);
        for (int number = 0; number < meta->shard_count; number++) {
            Arena *holder = arena_create(NULL);
            Shard *shard = index_shard(*index, number, holder, err);
            bool ok = shard && action(shard, options, err);
            arena_free(holder);
            if (ok) {
                successful++;
                continue;
            }
            error_locate(err, meta->name, number);
            vec_push(call->arena, &failures, arena_copy(call->arena, err, sizeof *err));
        }
    }
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "_shards");
    json_put_int(out, "total", copies);
    json_put_int(out, "successful", successful);
    json_put_int(out, "failed", (int64_t)failures.len);
    if (failures.len) {
        call->status = error_kind_status(failures.items[0]->kind);
        json_put_array(out, "failures");
        VEC_FOR_EACH(failure, &failures)
            put_failure(out, *failure);
        json_end_array(out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

static bool refresh_shard(Shard *shard, const MergeOptions *options UNUSED, Error *err)
{
    return shard_refresh(shard, err);
}

static bool flush_shard(Shard *shard, const MergeOptions *options UNUSED, Error *err)
{
    return shard_flush(shard, err);
}

static bool merge_shard(Shard *shard, const MergeOptions *options, Error *err)
{
    return shard_force_merge(shard, (int)MAX(options->max_segments, 0),
                             options->only_expunge_deletes, err) &&
           (!options->flush || shard_flush(shard, err));
}

/* Trawl keeps no field data, query cache or request cache, so a working shard's are clear. */
static bool check_shard(Shard *shard, const MergeOptions *options UNUSED, Error *err)
{
    return shard_check(shard, err);
}

static bool clear_caches(RestCall *call, Error *err)
{
    return broadcast(call, check_shard, NULL, err);
}

static bool refresh(RestCall *call, Error *err)
{
    return broadcast(call, refresh_shard, NULL, err);
}

static bool flush(RestCall *call, Error *err)
{
    bool force = false, wait = true;
    if (!rest_param_bool(call, "force", &force, err) ||
        !rest_param_bool(call, "wait_if_ongoing", &wait, err))
        return false;
    if (force && !wait)
        return error_set(err, ERR_VALIDATION,
                         "Validation Failed: 1: wait_if_ongoing must be true for a force flush;");
    return broadcast(call, flush_shard, NULL, err);
}

static bool force_merge(RestCall *call, Error *err)
{
    MergeOptions options = {.max_segments = -1, .flush = true};
    bool wait = true;
    if (!rest_param_int(call, "max_num_segments", &options.max_segments, err) ||
        !rest_param_bool(call, "flush", &options.flush, err) ||
        !rest_param_bool(call, "only_expunge_deletes", &options.only_expunge_deletes, err) ||
        !rest_param_bool(call, "wait_for_completion", &wait, err))
        return false;
    if (!wait)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[wait_for_completion=false] is not supported");
    if (options.max_segments != -1 &&
        (options.max_segments < 1 || options.max_segments > INT32_MAX))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[max_num_segments] must be at least 1, not [%" PRId64 "]",
                         options.max_segments);
    if (options.max_segments != -1 && options.only_expunge_deletes)
        return error_set(
            err, ERR_VALIDATION,
            "Validation Failed: 1: cannot set only_expunge_deletes and max_num_segments at the "
            "same time, those two parameters are mutually exclusive;");
    return broadcast(call, merge_shard, &options, err);
}

#define CACHE_PARAMS "fielddata fields query request index " REST_INDICES_PARAMS
#define FLUSH_PARAMS "force wait_if_ongoing " REST_INDICES_PARAMS
#define MERGE_PARAMS \
    "max_num_segments only_expunge_deletes flush wait_for_completion " REST_INDICES_PARAMS

ROUTE_LIST(maintenance_routes, {HTTP_POST, "/_cache/clear", clear_caches, BODY_NONE, CACHE_PARAMS},
           {HTTP_POST, "/{index}/_cache/clear", clear_caches, BODY_NONE, CACHE_PARAMS},
           {HTTP_GET | HTTP_POST, "/_refresh", refresh, BODY_NONE, REST_INDICES_PARAMS},
           {HTTP_GET | HTTP_POST, "/{index}/_refresh", refresh, BODY_NONE, REST_INDICES_PARAMS},
           {HTTP_GET | HTTP_POST, "/_flush", flush, BODY_NONE, FLUSH_PARAMS},
           {HTTP_GET | HTTP_POST, "/{index}/_flush", flush, BODY_NONE, FLUSH_PARAMS},
           {HTTP_POST, "/_forcemerge", force_merge, BODY_NONE, MERGE_PARAMS},
           {HTTP_POST, "/{index}/_forcemerge", force_merge, BODY_NONE, MERGE_PARAMS});
