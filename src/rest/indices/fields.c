/* `_field_caps` and `_mapping/field`. */
#include "mapping/describe.h"
#include "node/field_caps/field_caps.h"
#include "node/veil/veil.h"
#include "rest/indices/common.h"

enum { FIELD_PATTERNS_MAX = 10000 };

static bool check_patterns(StrList patterns, Error *err)
{
    if (patterns.len > FIELD_PATTERNS_MAX)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[fields] may have at most [%d] entries",
                         FIELD_PATTERNS_MAX);
    return patterns.len || error_invalid_request(err, "no fields specified");
}

static bool read_filters(StrList names, unsigned *filters, Error *err)
{
    /* In the order of FieldCapsFilter's bits. */
    static const char *const known[] = {"+metadata", "-metadata",   "-parent",
                                        "-nested",   "-multifield", NULL};
    VEC_FOR_EACH(name, &names) {
        /* In a URL, a plus sign that is not escaped reads as a space. */
        Json value =
            json_of_string(STR("filters"), str_is(*name, "metadata") ? STR("+metadata") : *name);
        int bit;
        if (!json_read_choice(&value, known, &bit, err))
            return false;
        *filters |= 1U << bit;
    }
    return true;
}

static bool read_member(RestCall *call, const Json *member, FieldCapsRequest *request, Error *err)
{
    if (json_key_is(member, "index_filter"))
        return (request->index_filter = written_query_parse(member, call->arena, err));
    if (json_key_is(member, "runtime_mappings") && member->type == JSON_OBJECT && member->len == 0)
        return true;
    if (!json_key_is(member, "fields"))
        return error_set(err, ERR_CONTENT_PARSE, "[field_caps_request] does not support [%.*s]",
                         STR_ARG(member->key));
    if (request->fields.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "can't specify a request body and [fields] request parameter, either "
                         "specify a request body or the [fields] request parameter");
    return json_read_strings(member, call->arena, &request->fields, err);
}

static bool get_field_caps(RestCall *call, Error *err)
{
    FieldCapsRequest request = {.fields = rest_param_list(call, "fields"),
                                .types = rest_param_list(call, "types"),
                                .include_empty = true};
    const Json *body = rest_body(call, err);
    if (!body || !rest_param_bool(call, "include_unmapped", &request.include_unmapped, err) ||
        !rest_param_bool(call, "include_empty_fields", &request.include_empty, err) ||
        !read_filters(rest_param_list(call, "filters"), &request.filters, err))
        return false;
    JSON_FOR_EACH(member, body)
        if (!read_member(call, member, &request, err))
            return false;
    IndicesOptions options = INDICES_OPTIONS_DEFAULT;
    call->reads_only = true;
    return check_patterns(request.fields, err) && rest_param_indices_options(call, &options, err) &&
           field_caps_write(call->node, &request, rest_param_list(call, "index"), options,
                            &call->task, &call->out, err);
}

static bool get_field_mappings(RestCall *call, Error *err)
{
    StrList patterns = rest_param_list(call, "fields");
    bool with_defaults = false;
    IndexMetaList indices;
    if (!check_patterns(patterns, err) ||
        !rest_param_bool(call, "include_defaults", &with_defaults, err) ||
        !rest_metadata(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &indices, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    VEC_FOR_EACH(index, &indices) {
        if (!task_check(&call->task, err))
            return false;
        json_key_str(out, (*index)->name);
        json_begin_object(out);
        json_put_object(out, "mappings");
        mapping_write_fields(visible_mapping(call->node, *index, call->arena), patterns,
                             with_defaults, out);
        json_end_object(out);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

#define CAPS_PARAMS \
    "fields include_unmapped include_empty_fields filters types " REST_INDICES_PARAMS
#define MAPPING_PARAMS "include_defaults " REST_INDICES_PARAMS

ROUTE_LIST(field_routes,
           {HTTP_GET | HTTP_POST, "/_field_caps", get_field_caps, BODY_OPTIONAL, CAPS_PARAMS,
            NEED_DISCOVER},
           {HTTP_GET | HTTP_POST, "/{index}/_field_caps", get_field_caps, BODY_OPTIONAL,
            CAPS_PARAMS, NEED_DISCOVER},
           {HTTP_GET, "/_mapping/field/{fields}", get_field_mappings, BODY_NONE, MAPPING_PARAMS,
            NEED_VIEW_METADATA},
           {HTTP_GET, "/{index}/_mapping/field/{fields}", get_field_mappings, BODY_NONE,
            MAPPING_PARAMS, NEED_VIEW_METADATA});
