#include "rest/documents/read.h"
#include "base/vec.h"
#include "fetch/fields/stored.h"
#include "mapping/source.h"
#include "rest/documents/handlers.h"
#include "rest/documents/write_options.h"

bool read_options_from_params(ReadOptions *options, const RestCall *call, Error *err)
{
    *options = (ReadOptions){.request = {.index = rest_param(call, "index"),
                                         .id = rest_param(call, "id"),
                                         .routing = rest_param(call, "routing"),
                                         .preference = rest_param(call, "preference"),
                                         .has_version = rest_param(call, "version").ptr != NULL},
                             .stored_fields = rest_param_list(call, "stored_fields")};
    options->has_filter = rest_param_source(call, &options->filter);
    GetRequest *request = &options->request;
    bool realtime = true;
    Str version_type = rest_param(call, "version_type");
    ConditionKind kind; /* A read compares versions alike under every type. */
    if (!rest_param_bool(call, "realtime", &realtime, err) ||
        !rest_param_bool(call, "refresh", &request->refresh, err) ||
        !rest_param_int(call, "version", &request->version, err) ||
        (version_type.ptr && !version_type_parse(version_type, &kind, err)))
        return false;
    request->flags = realtime ? GET_REALTIME : 0;
    return true;
}

bool read_options_want_source(const ReadOptions *options)
{
    if (options->has_filter)
        return !options->filter.hidden;
    VEC_FOR_EACH(name, &options->stored_fields)
        if (str_is(*name, "_source"))
            return true;
    return options->stored_fields.len == 0;
}

void read_options_set_flags(ReadOptions *options, bool with_source)
{
    options->request.flags |=
        with_source || stored_fields_need_source(options->stored_fields) ? GET_SOURCE : 0;
}

bool read_document(Getter *getter, ReadOptions *options, bool with_source, StoredDoc *doc,
                   Error *err)
{
    read_options_set_flags(options, with_source);
    return getter_read(getter, &options->request, doc, err);
}

bool write_document(JsonWriter *out, const Getter *getter, const ReadOptions *options,
                    const StoredDoc *doc, Arena *scratch, Error *err)
{
    bool found = doc->state.presence == DOC_LIVE;
    json_begin_object(out);
    json_put_string(out, "_index", options->request.index);
    json_put_string(out, "_id", options->request.id);
    if (found) {
        json_put_int(out, "_version", doc->state.stamp.version);
        json_put_int(out, "_seq_no", doc->state.stamp.seq_no);
        json_put_int(out, "_primary_term", doc->state.stamp.primary_term);
        if (doc->routing.len > 0)
            json_put_string(out, "_routing", doc->routing);
    }
    json_put_bool(out, "found", found);
    if (found && read_options_want_source(options) && mapping_has_source(getter_mapping(getter))) {
        json_key(out, "_source");
        if (!source_filter_write(&options->filter, doc->source, scratch, out, err))
            return false;
    }
    if (found && !stored_fields_write(getter_mapping(getter), options->stored_fields, doc->kept,
                                      scratch, out, err))
        return false;
    json_end_object(out);
    return true;
}

bool handle_get_document(RestCall *call, Error *err)
{
    ReadOptions options;
    StoredDoc doc;
    if (!read_options_from_params(&options, call, err))
        return false;
    if (call->request->method == HTTP_HEAD)
        options.has_filter = options.filter.hidden = true;
    Getter *getter = getter_create(call->node, call->arena);
    if (!read_document(getter, &options, read_options_want_source(&options), &doc, err))
        return false;
    if (doc.state.presence != DOC_LIVE)
        call->status = 404;
    return write_document(&call->out, getter, &options, &doc, call->arena, err);
}

bool handle_get_source(RestCall *call, Error *err)
{
    ReadOptions options;
    StoredDoc doc;
    if (!read_options_from_params(&options, call, err))
        return false;
    if (options.filter.hidden)
        return error_invalid_request(err, "fetching source can not be disabled");
    Getter *getter = getter_create(call->node, call->arena);
    if (!read_document(getter, &options, true, &doc, err))
        return false;
    if (doc.state.presence != DOC_LIVE)
        return error_set(err, ERR_NOT_FOUND, "Document not found [%.*s]/[%.*s]",
                         STR_ARG(options.request.index), STR_ARG(options.request.id));
    if (!mapping_has_source(getter_mapping(getter)))
        return error_set(err, ERR_NOT_FOUND, "Source not found [%.*s]/[%.*s]",
                         STR_ARG(options.request.index), STR_ARG(options.request.id));
    return source_filter_write(&options.filter, doc.source, call->arena, &call->out, err);
}

bool read_address_member(const Json *member, const char *api, GetRequest *request, Error *err)
{
    ConditionKind kind;
    if (json_key_is(member, "_index"))
        return json_read_string(member, &request->index, err);
    if (json_key_is(member, "_id"))
        return json_read_string(member, &request->id, err);
    if (json_key_is(member, "routing"))
        return json_read_string(member, &request->routing, err);
    if (json_key_is(member, "version"))
        return request->has_version = json_read_int64(member, &request->version, err);
    if (json_key_is(member, "version_type"))
        return version_type_parse(member->text, &kind, err);
    return error_set(err, ERR_PARSE, "failed to parse %s request. unknown field [%.*s]", api,
                     STR_ARG(member->key));
}

void write_read_failure(JsonWriter *out, const GetRequest *request, const Error *err)
{
    json_begin_object(out);
    json_put_string(out, "_index", request->index);
    json_put_string(out, "_id", request->id);
    rest_put_error(out, err);
    json_end_object(out);
}
