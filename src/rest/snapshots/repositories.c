/* `_snapshot/{repository}`. */
#include "node/backup/repositories.h"
#include "node/backup/integrity.h"
#include "node/backup/sweep.h"
#include "rest/cat/table.h"
#include "rest/snapshots/common.h"
#include "json/compose.h"

WAITING_HANDLER(put_repository)
{
    const Json *body = rest_body(call, err);
    bool verifies = true;
    return body && rest_param_bool(call, "verify", &verifies, err) &&
           repositories_put(call->node, rest_param(call, "repository"), body, verifies, &call->task,
                            err) &&
           rest_acknowledge(call);
}

static bool get_repositories(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList names = {0};
    if (!repositories_select(state, rest_param_list(call, "repository"), call->arena, &names, err))
        return false;
    json_begin_object(out);
    VEC_FOR_EACH(name, &names) {
        const Json *body = definitions_find(state->definitions[DEFINITION_REPOSITORY], *name)->body;
        json_key_str(out, *name);
        json_begin_object(out);
        json_put_value(out, "type", json_get(body, "type"));
        json_put_value(out, "settings", json_get(body, "settings"));
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool delete_repositories(RestCall *call, Error *err)
{
    return repositories_delete(call->node, rest_param_list(call, "repository"), err) &&
           rest_acknowledge(call);
}

WAITING_HANDLER(verify_repository)
{
    JsonWriter *out = &call->out;
    const Members *members = cluster_state(call->node->cluster, call->arena)->members;
    Repository repository;
    if (!repository_open(&repository, call->node, rest_param(call, "repository"), &call->task,
                         err) ||
        !repository_verify(&repository, members, err))
        return false;
    json_begin_object(out);
    json_put_object(out, "nodes");
    VEC_FOR_EACH(member, members) {
        json_key_str(out, member->id);
        json_begin_object(out);
        json_put_string(out, "name", member->name);
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

WAITING_HANDLER(clean_repository)
{
    JsonWriter *out = &call->out;
    Repository repository;
    FileTally removed;
    if (!repository_open(&repository, call->node, rest_param(call, "repository"), &call->task,
                         err) ||
        !repository_sweep(&repository, &removed, err))
        return false;
    json_begin_object(out);
    json_put_object(out, "results");
    json_put_int(out, "deleted_bytes", removed.bytes);
    json_put_int(out, "deleted_blobs", removed.files);
    json_end_object(out);
    json_end_object(out);
    return true;
}

static void write_anomaly(const Anomaly *anomaly, JsonWriter *out)
{
    json_begin_object(out);
    json_put_string(out, "anomaly", anomaly->reason);
    json_put_object(out, "snapshot");
    json_put_string(out, "snapshot", anomaly->snapshot);
    json_end_object(out);
    if (anomaly->index.len) {
        json_put_object(out, "index");
        json_put_string(out, "name", anomaly->index);
        json_end_object(out);
        json_put_int(out, "shard", anomaly->shard);
    }
    json_end_object(out);
}

WAITING_HANDLER(verify_integrity)
{
    JsonWriter *out = &call->out;
    Repository repository;
    Integrity found;
    bool reads_contents = true;
    if (!rest_param_bool(call, "verify_blob_contents", &reads_contents, err))
        return false;
    if (!reads_contents)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[verify_blob_contents] can only be [true]");
    if (!repository_open(&repository, call->node, rest_param(call, "repository"), &call->task,
                         err) ||
        !repository_check_integrity(&repository, &found, err))
        return false;
    json_begin_object(out);
    json_put_array(out, "log");
    VEC_FOR_EACH(anomaly, &found.anomalies)
        write_anomaly(anomaly, out);
    json_end_array(out);
    json_put_object(out, "results");
    json_put_int(out, "snapshots", found.snapshots);
    json_put_int(out, "files", found.read.files);
    json_put_int(out, "size_in_bytes", found.read.bytes);
    json_put_int(out, "total_anomalies", found.anomaly_count);
    json_put_text(out, "result", found.anomaly_count ? "fail" : "pass");
    json_end_object(out);
    json_end_object(out);
    return true;
}

static bool cat_repositories(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {{"id", "repoId", CAT_TEXT, false, "name"},
                                        {"type", "t", CAT_TEXT, false, "fs or s3"}};
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    VEC_FOR_EACH(definition, state->definitions[DEFINITION_REPOSITORY]) {
        cat_text(&table, (*definition)->name);
        cat_json(&table, json_get((*definition)->body, "type"));
    }
    return cat_reply(&table, err);
}

ROUTE_LIST(repository_routes,
           {HTTP_PUT | HTTP_POST, "/_snapshot/{repository}", put_repository, BODY_REQUIRED,
            "verify " REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_GET, "/_snapshot", get_repositories, BODY_NONE, "local master_timeout",
            NEED_MONITOR_SNAPSHOTS},
           {HTTP_GET, "/_snapshot/{repository}", get_repositories, BODY_NONE,
            "local master_timeout", NEED_MONITOR_SNAPSHOTS},
           {HTTP_DELETE, "/_snapshot/{repository}", delete_repositories, BODY_NONE,
            REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_POST, "/_snapshot/{repository}/_verify", verify_repository, BODY_NONE,
            REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_POST, "/_snapshot/{repository}/_verify_integrity", verify_integrity, BODY_NONE,
            "verify_blob_contents", NEED_MANAGE},
           {HTTP_POST, "/_snapshot/{repository}/_cleanup", clean_repository, BODY_NONE,
            REST_TIMEOUT_PARAMS, NEED_MANAGE},
           {HTTP_GET, "/_cat/repositories", cat_repositories, BODY_NONE, CAT_PARAMS,
            NEED_MONITOR_SNAPSHOTS});
