#include "rest/media.h"

static Str without_parameters(Str type)
{
    return str_trim(str_slice(type, 0, MIN(str_find(type, ';'), type.len)));
}

static bool is_json(Str type)
{
    static const Str known[] = {
        STR_INIT("application/json"),
        STR_INIT("application/x-ndjson"),
        STR_INIT("application/vnd.elasticsearch+json"),
        STR_INIT("application/vnd.elasticsearch+x-ndjson"),
    };
    for (size_t i = 0; i < COUNT_OF(known); i++)
        if (str_equals_ignoring_case(without_parameters(type), known[i]))
            return true;
    return false;
}

bool media_check_body(const HttpRequest *request, Error *err)
{
    if (request->body.len == 0)
        return true;
    Str type = http_request_header(request, "Content-Type");
    if (is_json(type))
        return true;
    return error_set(err, ERR_NOT_ACCEPTABLE,
                     "Content-Type header [%.*s] is not supported: send [application/json] or "
                     "[application/x-ndjson]",
                     STR_ARG(type));
}

bool media_check_accept(const HttpRequest *request, Error *err)
{
    Str accept = http_request_header(request, "Accept");
    bool other = str_contains(accept, STR("yaml")) || str_contains(accept, STR("cbor")) ||
                 str_contains(accept, STR("smile"));
    return !other || str_contains(accept, STR("json")) || str_contains(accept, STR("*/*")) ||
           error_set(err, ERR_NOT_ACCEPTABLE,
                     "Accept header [%.*s] is not supported: replies are JSON", STR_ARG(accept));
}

const char *media_json_type(const HttpRequest *request)
{
    Str accept = http_request_header(request, "Accept");
    if (!str_contains(accept, STR("vnd.elasticsearch+")))
        return "application/json";
    return str_contains(accept, STR("compatible-with=8"))
               ? "application/vnd.elasticsearch+json;compatible-with=8"
               : "application/vnd.elasticsearch+json;compatible-with=9";
}

bool media_prefers_json(const HttpRequest *request)
{
    Str accept = http_request_header(request, "Accept");
    return str_contains(accept, STR("json")) && !str_contains(accept, STR("text/plain"));
}
