/* Splits a URI as Java does. The parts of a well-formed one are unescaped. One with a character
 * that no URI may hold, such as a space, passes if its scheme is a common one, and stays as
 * written. */
#include "http/url.h"
#include "ingest/functions.h"
#include <glib.h>

typedef struct UriOptions {
    FieldOptions field;
    bool keep_original, remove_source;
} UriOptions;

/* The `ptr` of what is absent is NULL. */
typedef struct Uri {
    Str scheme, user_info, host, port, path, query, fragment;
} Uri;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    UriOptions *uri = config;
    *uri = (UriOptions){.field.target = STR("url"), .keep_original = true};
    return field_options_compile(config, options, arena, err) &&
           ingest_option_bool(options, "keep_original", &uri->keep_original, err) &&
           ingest_option_bool(options, "remove_if_successful", &uri->remove_source, err);
}

static bool is_well_formed(Str text, const char *illegal)
{
    for (size_t i = 0; i < text.len; i++) {
        uint8_t c = (uint8_t)text.ptr[i];
        if (c <= ' ' || c == 0x7F || (!g_ascii_isalnum(c) && strchr(illegal, c)) ||
            (c == '%' && (i + 2 >= text.len || !g_ascii_isxdigit(text.ptr[i + 1]) ||
                          !g_ascii_isxdigit(text.ptr[i + 2]))))
            return false;
    }
    return true;
}

/* Shortens `text` to before `at`, and returns what follows that place. */
static Str cut_at(Str *text, size_t at)
{
    if (at == STR_NOT_FOUND)
        return STR_NONE;
    Str after = str_skip(*text, at + 1);
    text->len = at;
    return after;
}

static void split_authority(Str authority, Uri *uri)
{
    uri->host = cut_at(&authority, str_find_last(authority, '@'));
    uri->user_info = uri->host.ptr ? authority : STR_NONE;
    uri->host = uri->host.ptr ? uri->host : authority;
    if (!str_ends_with(uri->host, STR("]")))
        uri->port = cut_at(&uri->host, str_find_last(uri->host, ':'));
}

static Uri split(Str text)
{
    Uri uri = {.fragment = cut_at(&text, str_find(text, '#'))};
    uri.query = cut_at(&text, str_find(text, '?'));
    size_t colon = str_find(text, ':');
    if (colon < str_find(text, '/')) {
        uri.scheme = str_slice(text, 0, colon);
        text = str_skip(text, colon + 1);
    }
    if (str_starts_with(text, STR("//"))) {
        text = str_skip(text, 2);
        size_t end = MIN(str_find(text, '/'), text.len);
        split_authority(str_slice(text, 0, end), &uri);
        text = str_skip(text, end);
    }
    uri.path = text;
    return uri;
}

static bool read_port(Str text, int64_t *port)
{
    *port = -1;
    return text.len == 0 ||
           (g_ascii_isdigit(text.ptr[0]) && str_to_int64(text, port) && *port <= INT32_MAX);
}

static bool is_strict(const Uri *uri)
{
#define NEVER "\"<>\\^`{|}#"
    bool has_rest = uri->host.ptr ? uri->host.len || uri->path.len || uri->query.ptr
                                  : uri->path.len || uri->query.ptr || !uri->scheme.ptr;
    return has_rest &&
           (!uri->scheme.ptr || (uri->scheme.len && g_ascii_isalpha(uri->scheme.ptr[0]) &&
                                 str_is_alnum_or(uri->scheme, "+-."))) &&
           is_well_formed(uri->user_info, NEVER) && is_well_formed(uri->host, NEVER) &&
           is_well_formed(uri->port, NEVER) && is_well_formed(uri->path, NEVER "[]") &&
           is_well_formed(uri->query, NEVER) && is_well_formed(uri->fragment, NEVER);
#undef NEVER
}

static bool names_server(const Uri *uri)
{
    int64_t port;
    bool bracketed = str_starts_with(uri->host, STR("[")) && str_ends_with(uri->host, STR("]"));
    return uri->host.len && str_is_alnum_or(uri->host, bracketed ? "[]:.%" : "-.") &&
           read_port(uri->port, &port);
}

static bool settle_strict(Uri *uri, Arena *arena, Error *err)
{
    if (uri->scheme.ptr && !uri->host.ptr && !str_starts_with(uri->path, STR("/")))
        uri->path = uri->query = STR_NONE; /* As in `mailto:name`. */
    if (!names_server(uri))
        uri->user_info = uri->host = uri->port = STR_NONE;
    Str *escaped[] = {&uri->user_info, &uri->path, &uri->query, &uri->fragment};
    for (size_t i = 0; i < COUNT_OF(escaped); i++)
        if (str_find(*escaped[i], '%') != STR_NOT_FOUND &&
            !url_unescape_text(arena, *escaped[i], false, escaped[i], err))
            return false;
    return true;
}

static bool settle_loose(Uri *uri)
{
    static const char *const schemes[] = {"http", "https", "ftp", "file", "mailto"};
    for (size_t i = 0; i < COUNT_OF(schemes); i++)
        if (str_equals_ignoring_case(uri->scheme, str_from(schemes[i]))) {
            uri->scheme = str_from(schemes[i]);
            return true;
        }
    return false;
}

static void put_part(ScriptRun *values, ScriptValue map, Str key, Str text)
{
    if (text.ptr)
        script_map_put(values, map, key, script_string(text));
}

static ScriptValue to_map(ScriptRun *values, Uri uri, int64_t port)
{
    ScriptValue map = script_new_map(values);
    /* Elasticsearch gives these two even if they are absent. */
    script_map_put(values, map, STR("scheme"), script_null());
    script_map_put(values, map, STR("domain"), script_null());
    put_part(values, map, STR("scheme"), uri.scheme);
    put_part(values, map, STR("domain"), uri.host);
    if (port >= 0)
        script_map_put(values, map, STR("port"), script_int((int32_t)port));
    put_part(values, map, STR("path"), uri.path);
    Str last = cut_at(&uri.path, str_find_last(uri.path, '/'));
    put_part(values, map, STR("extension"), cut_at(&last, str_find_last(last, '.')));
    put_part(values, map, STR("query"), uri.query);
    put_part(values, map, STR("fragment"), uri.fragment);
    put_part(values, map, STR("user_info"), uri.user_info);
    Str password = cut_at(&uri.user_info, str_find(uri.user_info, ':'));
    put_part(values, map, STR("username"), password.ptr ? uri.user_info : STR_NONE);
    put_part(values, map, STR("password"), password);
    return map;
}

bool uri_parts_change(const void *config UNUSED, IngestDoc *doc, ScriptValue *value, Error *err)
{
    Str text = script_str(*value);
    Uri uri = split(text);
    bool strict = is_strict(&uri);
    int64_t port;
    if (strict && !settle_strict(&uri, doc->scratch, err))
        return false;
    if ((!strict && !settle_loose(&uri)) || !read_port(uri.port, &port))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "unable to parse URI [%.*s]", STR_ARG(text));
    *value = to_map(doc->values, uri, port);
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const UriOptions *options = config;
    const FieldOptions *field = &options->field;
    IngestDoc *doc = run->doc;
    ScriptValue original;
    if (!ingest_read_as(doc, field->source, SCRIPT_STRING, field->ignore_missing, &original, err))
        return false;
    if (original.type == SCRIPT_NULL)
        return true;
    ScriptValue parts = original;
    if (!uri_parts_change(NULL, doc, &parts, err))
        return false;
    if (options->keep_original)
        script_map_put(doc->values, parts, STR("original"), original);
    if (options->remove_source && !str_equals(field->source, field->target))
        ingest_remove(doc, field->source);
    return ingest_set(doc, field->target, parts, err);
}

const ProcessorType uri_parts_processor = {"uri_parts",
                                           FIELD_OPTIONS " keep_original remove_if_successful",
                                           sizeof(UriOptions), compile, apply};
