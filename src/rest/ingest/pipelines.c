/* `_ingest/pipeline`. */
#include "node/admin/pipelines.h"
#include "cluster/names.h"
#include "ingest/processor.h"
#include "rest/call.h"

static bool put_pipeline(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    return body && node_put_pipeline(call->node, rest_param(call, "id"), body, call->arena, err) &&
           rest_acknowledge(call);
}

static bool get_pipelines(RestCall *call, Error *err UNUSED)
{
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    StrList patterns = rest_param_list(call, "id");
    call->status = patterns.len ? 404 : 200;
    json_begin_object(&call->out);
    VEC_FOR_EACH(pipeline, state->definitions[DEFINITION_PIPELINE]) {
        if (!names_select(patterns, (*pipeline)->name))
            continue;
        call->status = 200;
        json_key_str(&call->out, (*pipeline)->name);
        json_value(&call->out, (*pipeline)->body);
    }
    json_end_object(&call->out);
    return true;
}

static bool delete_pipelines(RestCall *call, Error *err)
{
    return node_delete_pipelines(call->node, rest_param(call, "id"), err) && rest_acknowledge(call);
}

static bool write_outcome(IngestDoc *doc, JsonWriter *out, Error *err)
{
    IngestAddress address;
    Str source;
    if (doc->dropped) {
        json_null(out);
        return true;
    }
    if (!ingest_doc_finish(doc, &address, &source, err))
        return false;
    json_begin_object(out);
    json_put_object(out, "doc");
    json_put_string(out, "_index", address.index);
    json_put_string(out, "_id", address.id);
    if (address.routing.ptr)
        json_put_string(out, "_routing", address.routing);
    json_key(out, "_source");
    json_raw(out, source);
    json_key(out, "_ingest");
    if (!script_write_json(doc->values, doc->ingest, out, err))
        return false;
    json_end_object(out);
    json_end_object(out);
    return true;
}

/* Fails only if the request is at fault. */
static bool simulate_one(const Pipeline *pipeline, IngestRun *run, const Json *given,
                         JsonWriter *out, Error *err)
{
    IngestAddress address = {.index = STR("_index"), .id = STR("_id")};
    const Json *source = ingest_option_required(given, "_source", err);
    if (!source || !json_expect(source, JSON_OBJECT, err) ||
        !ingest_options_check(STR("docs"), given, "_source _index _id _routing", NULL, err) ||
        !ingest_option_string(given, "_index", &address.index, err) ||
        !ingest_option_string(given, "_id", &address.id, err) ||
        !ingest_option_string(given, "_routing", &address.routing, err))
        return false;
    JsonMark start = json_mark(out);
    if (!ingest_doc_load(run->doc, &address, source->text, err) ||
        !pipeline_run(pipeline, run, err) || !write_outcome(run->doc, out, err)) {
        json_rewind(out, start);
        json_begin_object(out);
        rest_put_error(out, err);
        json_end_object(out);
    }
    return task_check(run->doc->task, err);
}

static bool simulate(RestCall *call, Error *err)
{
    call->reads_only = true;
    bool verbose = false;
    const Json *body = rest_body(call, err);
    Str id = rest_param(call, "id");
    if (!body || !rest_param_bool(call, "verbose", &verbose, err) ||
        !ingest_options_check(STR("_simulate"), body, "docs", id.ptr ? NULL : "pipeline", err))
        return false;
    if (verbose)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[verbose] is not supported");
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    IngestRun *run = ingest_run_create(pipeline_store_of(state), &call->task, call->arena);
    const Json *given = id.ptr ? NULL : ingest_option_required(body, "pipeline", err);
    const Pipeline *pipeline =
        id.ptr  ? ingest_run_find(run, id, err)
        : given ? pipeline_compile(STR("_simulate_pipeline"), given, call->arena, err)
                : NULL;
    const Json *docs = pipeline ? ingest_option_required(body, "docs", err) : NULL;
    if (!docs || !json_expect(docs, JSON_ARRAY, err))
        return false;
    if (docs->len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "must specify at least one document in [docs]");
    json_begin_object(&call->out);
    json_put_array(&call->out, "docs");
    JSON_FOR_EACH(doc, docs)
        if (!simulate_one(pipeline, run, doc, &call->out, err))
            return false;
    json_end_array(&call->out);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(
    ingest_routes,
    {HTTP_PUT, "/_ingest/pipeline/{id}", put_pipeline, BODY_REQUIRED, REST_TIMEOUT_PARAMS},
    {HTTP_GET, "/_ingest/pipeline", get_pipelines, BODY_NONE, "master_timeout"},
    {HTTP_GET, "/_ingest/pipeline/{id}", get_pipelines, BODY_NONE, "master_timeout"},
    {HTTP_DELETE, "/_ingest/pipeline/{id}", delete_pipelines, BODY_NONE, REST_TIMEOUT_PARAMS},
    {HTTP_GET | HTTP_POST, "/_ingest/pipeline/_simulate", simulate, BODY_REQUIRED, "verbose"},
    {HTTP_GET | HTTP_POST, "/_ingest/pipeline/{id}/_simulate", simulate, BODY_REQUIRED, "verbose"});
