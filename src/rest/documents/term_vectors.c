/* `_termvectors` and `_mtermvectors`. */
#include "node/read/term_vectors.h"
#include "base/clock.h"
#include "node/read/locate.h"
#include "rest/documents/read.h"
#include "rest/documents/write_options.h"

typedef struct VectorRequest {
    GetRequest get;
    TermVectorOptions options;
    const Json *doc; /* An artificial document, or NULL. */
} VectorRequest;

static const struct {
    const char *name;
    size_t member;
} switches[] = {
    {"positions", offsetof(TermVectorOptions, positions)},
    {"offsets", offsetof(TermVectorOptions, offsets)},
    {"payloads", offsetof(TermVectorOptions, payloads)},
    {"field_statistics", offsetof(TermVectorOptions, field_statistics)},
    {"term_statistics", offsetof(TermVectorOptions, term_statistics)},
};

static bool *switch_of(VectorRequest *request, size_t number)
{
    return (bool *)((char *)&request->options + switches[number].member);
}

static bool read_params(RestCall *call, VectorRequest *request, Error *err)
{
    ReadOptions read = {0};
    if (!read_options_from_params(&read, call, err))
        return false;
    *request = (VectorRequest){
        .get = read.request,
        .options = {rest_param_list(call, "fields"), true, true, true, .field_statistics = true}};
    request->get.flags |= GET_SOURCE;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (!rest_param_bool(call, switches[i].name, switch_of(request, i), err))
            return false;
    return true;
}

static bool read_member(const Json *member, Arena *arena, VectorRequest *request, Error *err)
{
    TermVectorOptions *options = &request->options;
    for (size_t i = 0; i < COUNT_OF(switches); i++)
        if (json_key_is(member, switches[i].name))
            return json_read_bool(member, switch_of(request, i), err);
    if (json_key_is(member, "fields"))
        return json_read_strings(member, arena, &options->fields, err);
    const Json **object = json_key_is(member, "doc")                  ? &request->doc
                          : json_key_is(member, "filter")             ? &options->filter
                          : json_key_is(member, "per_field_analyzer") ? &options->per_field_analyzer
                                                                      : NULL;
    if (object)
        return json_expect(*object = member, JSON_OBJECT, err);
    return read_address_member(member, "term vectors", &request->get, err);
}

static bool read_members(const Json *object, Arena *arena, VectorRequest *request, Error *err)
{
    if (!json_expect(object, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, object) {
        if (!read_member(member, arena, request, err))
            return false;
    }
    return true;
}

static bool check_request(const VectorRequest *request, Error *err)
{
    if (!request->get.index.ptr)
        return error_invalid_request(err, "index is missing");
    return !request->get.id.ptr != !request->doc ||
           error_invalid_request(err, "either [id] or [doc] must be specified, but not both");
}

static bool write_vectors(RestCall *call, VectorRequest request, Arena *arena, Error *err)
{
    int64_t started = clock_nanos();
    GetRequest *get = &request.get;
    SingleIndex single;
    StoredDoc doc = {0};
    int number = 0;
    if (!node_resolve_single(call->node, get->index, ACCESS_READ, false, arena, &single, err) ||
        (!request.doc && !getter_read(getter_create(call->node, arena), get, &doc, err)))
        return false;
    const IndexMeta *meta = index_meta(single.index, arena);
    bool found = request.doc || doc.state.presence == DOC_LIVE;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_string(out, "_index", meta->name);
    if (!request.doc)
        json_put_string(out, "_id", get->id);
    json_put_int(out, "_version", found ? doc.state.stamp.version : 0);
    json_put_bool(out, "found", found);
    if (found) {
        Str routing = request.doc ? get->routing : doc.routing;
        if ((!request.doc || routing.len) && !locate_document(meta, get->id, routing, &number, err))
            return false;
        request.options.artificial = request.doc;
        VectorsOfDocument wanted = {single.index, number, get->preference, request.options,
                                    request.doc ? request.doc->text : doc.source};
        json_key(out, "term_vectors");
        if (!node_write_term_vectors(&wanted, &call->task, arena, out, err))
            return false;
    }
    json_put_int(out, "took", (clock_nanos() - started) / 1000000);
    json_end_object(out);
    return true;
}

static bool handle_one(RestCall *call, Error *err)
{
    VectorRequest request;
    const Json *body = rest_body(call, err);
    return body && read_params(call, &request, err) &&
           read_members(body, call->arena, &request, err) && check_request(&request, err) &&
           write_vectors(call, request, call->arena, err);
}

typedef struct VectorBatch {
    VEC(VectorRequest) requests;
    size_t next;
} VectorBatch;

static bool produce_vectors(RestCall *call, void *state, bool *done, Error *err)
{
    VectorBatch *batch = state;
    JsonWriter *out = &call->out;
    for (size_t full = out->buf.len + REST_CHUNK_BYTES;
         batch->next < batch->requests.len && out->buf.len < full;) {
        const VectorRequest *request = &batch->requests.items[batch->next++];
        if (!task_check(&call->task, err))
            return false;
        Arena *scratch = arena_create_child(call->arena);
        JsonMark mark = json_mark(out);
        if (!write_vectors(call, *request, scratch, err)) {
            json_rewind(out, mark);
            write_read_failure(out, &request->get, err);
        }
        arena_free(scratch);
    }
    if ((*done = batch->next == batch->requests.len)) {
        json_end_array(out);
        json_end_object(out);
    }
    return true;
}

static bool add_request(RestCall *call, VectorBatch *batch, VectorRequest request,
                        const Json *entry, Error *err)
{
    if (entry->type == JSON_OBJECT && !read_members(entry, call->arena, &request, err))
        return false;
    if (entry->type != JSON_OBJECT && !json_read_string(entry, &request.get.id, err))
        return false;
    vec_push(call->arena, &batch->requests, request);
    return check_request(&request, err) && task_check(&call->task, err);
}

static bool handle_many(RestCall *call, Error *err)
{
    VectorBatch *batch = arena_new(call->arena, VectorBatch);
    VectorRequest defaults;
    const Json *body = rest_body(call, err), *shared = json_get(body, "parameters");
    if (!body || !read_params(call, &defaults, err) ||
        (shared && !read_members(shared, call->arena, &defaults, err)))
        return false;
    JSON_FOR_EACH(list, body) {
        if (list == shared)
            continue;
        if ((!json_key_is(list, "docs") && !json_key_is(list, "ids")) || list->type != JSON_ARRAY)
            return error_set(err, ERR_PARSE, "no parameter named [%.*s] and type %s",
                             STR_ARG(list->key), json_token_name(list));
        JSON_FOR_EACH(entry, list) {
            if (!add_request(call, batch, defaults, entry, err))
                return false;
        }
    }
    StrList ids = rest_param_list(call, "ids");
    VEC_FOR_EACH(id, &ids) {
        Json entry = json_of_string(STR("ids"), *id);
        if (!add_request(call, batch, defaults, &entry, err))
            return false;
    }
    if (batch->requests.len == 0)
        return error_invalid_request(err, "multi term vectors: no documents requested");
    json_begin_object(&call->out);
    json_put_array(&call->out, "docs");
    call->produce = produce_vectors;
    call->produce_state = batch;
    return true;
}

#define PARAMS                                                                               \
    "fields positions offsets payloads field_statistics term_statistics preference routing " \
    "realtime version version_type"

ROUTE_LIST(term_vector_routes,
           {HTTP_GET | HTTP_POST, "/{index}/_termvectors", handle_one, BODY_OPTIONAL, PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_termvectors/{id}", handle_one, BODY_OPTIONAL, PARAMS,
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/_mtermvectors", handle_many, BODY_OPTIONAL, PARAMS " ids index",
            NEED_READ},
           {HTTP_GET | HTTP_POST, "/{index}/_mtermvectors", handle_many, BODY_OPTIONAL,
            PARAMS " ids", NEED_READ});
