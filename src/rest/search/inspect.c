/* `_explain` and `_validate/query`. */
#include "node/search/inspect.h"
#include "rest/search/common.h"

static bool put_document(RestCall *call, const DocExplanation *doc, Error *err)
{
    SourceFilter filter;
    if (!rest_param_source(call, &filter))
        return true;
    JsonWriter *out = &call->out;
    json_put_object(out, "get");
    json_put_int(out, "_seq_no", doc->stamp.seq_no);
    json_put_int(out, "_primary_term", doc->stamp.primary_term);
    json_put_bool(out, "found", true);
    if (!filter.hidden) {
        json_key(out, "_source");
        if (!source_filter_write(&filter, doc->source, call->arena, out, err))
            return false;
    }
    json_end_object(out);
    return true;
}

static bool explain(RestCall *call, Error *err)
{
    call->reads_only = true;
    Str id = rest_param(call, "id"), index = rest_param(call, "index");
    Str routing = rest_param(call, "routing");
    const Json *body = rest_body(call, err);
    SearchTarget target;
    SearchRequest request;
    DocExplanation doc;
    if (!body || !search_target_read(call, &target, err) ||
        !search_query_read(call, body, &request, err))
        return false;
    if (body->len == 0 && !rest_param(call, "q").ptr)
        return error_invalid_request(err, "query is missing");
    target.indices = (StrList){&index, 1};
    target.routing = (StrList){&routing, routing.len > 0};
    if (!node_explain(call->node, &target, id, &request, &call->task, call->arena, &doc, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_string(out, "_index", doc.index);
    json_put_string(out, "_id", id);
    json_put_bool(out, "matched", doc.matched);
    if (doc.explanation.len) {
        json_key(out, "explanation");
        json_raw(out, doc.explanation);
        if (!put_document(call, &doc, err))
            return false;
    }
    json_end_object(out);
    call->status = doc.explanation.len ? 200 : 404;
    return true;
}

static void put_fault(RestCall *call, const Error *fault)
{
    json_put_string(
        &call->out, "error",
        arena_format(call->arena, "%s: %s", error_kind_type(fault->kind), fault->reason));
}

static void put_explanations(RestCall *call, const ShardValidations *results, bool all_shards)
{
    JsonWriter *out = &call->out;
    json_put_array(out, "explanations");
    VEC_FOR_EACH(result, results) {
        json_begin_object(out);
        json_put_string(out, "index", result->index);
        if (all_shards)
            json_put_int(out, "shard", result->shard);
        json_put_bool(out, "valid", !result->fault);
        if (result->fault)
            put_fault(call, result->fault);
        else
            json_put_string(out, "explanation", result->description);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_verdict(JsonWriter *out, const ShardValidations *results)
{
    bool valid = true;
    int64_t failed = 0;
    VEC_FOR_EACH(result, results) {
        valid &= !result->fault;
        failed += result->fault && error_kind_status(result->fault->kind) >= 500;
    }
    json_put_object(out, "_shards");
    json_put_int(out, "total", (int64_t)results->len);
    json_put_int(out, "successful", (int64_t)results->len - failed);
    json_put_int(out, "failed", failed);
    json_end_object(out);
    json_put_bool(out, "valid", valid);
}

static bool validate(RestCall *call, Error *err)
{
    call->reads_only = true;
    bool explained = false, rewritten = false, all_shards = false;
    SearchTarget target;
    if (!rest_param_bool(call, "explain", &explained, err) ||
        !rest_param_bool(call, "rewrite", &rewritten, err) ||
        !rest_param_bool(call, "all_shards", &all_shards, err) ||
        !search_target_read(call, &target, err))
        return false;
    const Json *body = rest_body(call, err);
    SearchRequest request;
    ShardValidations results = {0};
    json_begin_object(&call->out);
    if (!body || !search_query_read(call, body, &request, err)) {
        if (error_kind_status(err->kind) != 400)
            return false;
        json_put_bool(&call->out, "valid", false);
        if (explained)
            put_fault(call, err);
    } else if (node_validate(call->node, &target, &request, all_shards, &call->task, call->arena,
                             &results, err)) {
        put_verdict(&call->out, &results);
        if (explained || rewritten)
            put_explanations(call, &results, all_shards);
    } else {
        return false;
    }
    json_end_object(&call->out);
    return true;
}

#define EXPLAIN_PARAMS "routing preference " QUERY_PARAMS " " REST_SOURCE_PARAMS
#define VALIDATE_PARAMS "explain rewrite all_shards " QUERY_PARAMS " " REST_INDICES_PARAMS

ROUTE_LIST(inspect_routes,
           {HTTP_GET | HTTP_POST, "/{index}/_explain/{id}", explain, BODY_OPTIONAL, EXPLAIN_PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/_validate/query", validate, BODY_OPTIONAL, VALIDATE_PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_validate/query", validate, BODY_OPTIONAL,
            VALIDATE_PARAMS, NEED_READ});
