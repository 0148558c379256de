#include "json/source_filter.h"
#include "base/map.h"
#include "base/vec.h"

static bool parse_object(const Json *json, Arena *arena, SourceFilter *filter, Error *err)
{
    JSON_FOR_EACH(member, json) {
        bool ok, no_vectors_to_exclude;
        if (json_key_is(member, "includes") || json_key_is(member, "include"))
            ok = json_read_strings(member, arena, &filter->includes, err);
        else if (json_key_is(member, "excludes") || json_key_is(member, "exclude"))
            ok = json_read_strings(member, arena, &filter->excludes, err);
        else if (json_key_is(member, "exclude_vectors"))
            ok = json_read_bool(member, &no_vectors_to_exclude, err);
        else
            ok = error_set(err, ERR_PARSING, "Unknown key for a %s in [%.*s].",
                           json_token_name(member), STR_ARG(member->key));
        if (!ok)
            return false;
    }
    return true;
}

bool source_filter_parse(const Json *json, Arena *arena, SourceFilter *filter, Error *err)
{
    *filter = (SourceFilter){0};
    switch (json->type) {
    case JSON_BOOL:
        filter->hidden = !json->boolean;
        return true;
    case JSON_STRING:
    case JSON_ARRAY:
        return json_read_strings(json, arena, &filter->includes, err);
    case JSON_OBJECT:
        return parse_object(json, arena, filter, err);
    default:
        return error_set(err, ERR_PARSING,
                         "[_source] must be a boolean, a string, an array or an object, not %s",
                         json_token_name(json));
    }
}

typedef struct Patterns {
    StrMap names; /* Those without a wildcard, where there are too many to try each. */
    StrList rest;
} Patterns;

static Patterns index_patterns(StrList list, Arena *arena)
{
    enum { TRIED_MAX = 8 };
    if (list.len <= TRIED_MAX)
        return (Patterns){.rest = list};
    Patterns patterns = {.rest.items = arena_array(arena, Str, list.len)};
    VEC_FOR_EACH(pattern, &list) {
        if (str_find(*pattern, '*') == STR_NOT_FOUND)
            str_map_put(arena, &patterns.names, *pattern, pattern);
        else
            patterns.rest.items[patterns.rest.len++] = *pattern;
    }
    return patterns;
}

typedef struct Walk {
    const SourceFilter *filter;
    Patterns includes, excludes;
    Buf path;
    JsonWriter *out;
} Walk;

static bool matches(const Patterns *patterns, Str path)
{
    VEC_FOR_EACH(pattern, &patterns->rest)
        if (str_matches_glob(path, *pattern))
            return true;
    return patterns->names.len && str_map_get(&patterns->names, path);
}

/* A pattern that names an object covers all below it, also where a key itself holds dots. */
static bool covers(const Patterns *patterns, Str path, size_t parent_len)
{
    if (patterns->rest.len + patterns->names.len == 0)
        return false;
    for (size_t end = parent_len + 1; end <= path.len; end++)
        if ((end == path.len || path.ptr[end] == '.') && matches(patterns, str_slice(path, 0, end)))
            return true;
    return false;
}

static bool write_members(Walk *walk, const Json *container, bool included);

/* Writes what the filter leaves of a value. Returns false if that is nothing worth showing. */
static bool write_value(Walk *walk, const Json *value, bool included)
{
    if (!json_is_container(value) || (included && walk->filter->excludes.len == 0)) {
        if (included)
            json_value(walk->out, value);
        return included;
    }
    return write_members(walk, value, included) || included;
}

static bool write_member(Walk *walk, const Json *member, bool included)
{
    if (!member->key.ptr)
        return write_value(walk, member, included);
    size_t parent_len = walk->path.len;
    if (parent_len)
        buf_append_char(&walk->path, '.');
    buf_append_str(&walk->path, member->key);
    Str path = buf_str(&walk->path);
    included = included || covers(&walk->includes, path, parent_len);
    bool shown =
        (included || json_is_container(member)) && !covers(&walk->excludes, path, parent_len);
    if (shown) {
        json_key_str(walk->out, member->key);
        shown = write_value(walk, member, included);
    }
    walk->path.len = parent_len;
    return shown;
}

static bool write_members(Walk *walk, const Json *container, bool included)
{
    JsonWriter *out = walk->out;
    bool any = false;
    (container->type == JSON_OBJECT ? json_begin_object : json_begin_array)(out);
    JSON_FOR_EACH(member, container) {
        JsonMark mark = json_mark(out);
        if (write_member(walk, member, included))
            any = true;
        else
            json_rewind(out, mark);
    }
    (container->type == JSON_OBJECT ? json_end_object : json_end_array)(out);
    return any;
}

bool source_filter_write(const SourceFilter *filter, Str source, Arena *scratch, JsonWriter *out,
                         Error *err)
{
    if (filter->includes.len == 0 && filter->excludes.len == 0) {
        json_raw(out, source);
        return true;
    }
    const Json *document = json_parse_padded(scratch, source, err);
    if (!document)
        return false;
    Walk walk = {filter, index_patterns(filter->includes, scratch),
                 index_patterns(filter->excludes, scratch), .out = out};
    write_members(&walk, document, filter->includes.len == 0);
    buf_free(&walk.path);
    return true;
}
