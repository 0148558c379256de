#include "fetch/fields/request.h"

static bool read_item(const Json *item, FieldRequest *request, Error *err)
{
    if (item->type != JSON_OBJECT)
        return json_read_string(item, &request->pattern, err);
    JSON_FOR_EACH(member, item) {
        bool ok;
        if (json_key_is(member, "field"))
            ok = json_read_string(member, &request->pattern, err);
        else if (json_key_is(member, "format"))
            ok = member->type == JSON_NULL || json_read_string(member, &request->format, err);
        else if (json_key_is(member, "include_unmapped"))
            ok = json_read_bool(member, &request->include_unmapped, err);
        else
            ok = error_set(err, ERR_CONTENT_PARSE, "[fetch_field_and_format] unknown field [%.*s]",
                           STR_ARG(member->key));
        if (!ok)
            return false;
    }
    return request->pattern.ptr || error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [field]");
}

bool field_requests_read(Arena *arena, const Json *list, FieldRequests *requests, Error *err)
{
    if (list->type != JSON_ARRAY)
        return error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s].", json_token_name(list),
                         STR_ARG(list->key));
    JSON_FOR_EACH(item, list) {
        FieldRequest request = {0};
        if (!read_item(item, &request, err))
            return false;
        vec_push(arena, requests, request);
    }
    return true;
}

bool field_request_blame(const FieldRequest *request, Str name, Error *err)
{
    if (str_equals(request->pattern, name))
        return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "error fetching [%.*s]: %s", STR_ARG(name),
                          err->reason);
    return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "error fetching [%.*s] which matched [%.*s]: %s",
                      STR_ARG(name), STR_ARG(request->pattern), err->reason);
}
