/* The `_source` options of a mapping: which part of a document is kept. Stored fields are read from
 * the source and nested objects are found in it by counting, so a mapping with either keeps it
 * whole, and hides the rest only as it is read. */
#include "mapping/definition/tree.h"
#include "mapping/source.h"
#include "json/compose.h"

static bool read_patterns(Arena *arena, const Json *option, StrList *patterns, Error *err)
{
    if (!json_read_strings(option, arena, patterns, err))
        return false;
    VEC_FOR_EACH(pattern, patterns)
        *pattern = arena_copy_str(arena, *pattern);
    return true;
}

static bool read_option(Arena *arena, const Json *option, SourceFilter *filter, Error *err)
{
    if (json_key_is(option, "includes"))
        return read_patterns(arena, option, &filter->includes, err);
    if (json_key_is(option, "excludes"))
        return read_patterns(arena, option, &filter->excludes, err);
    if (!json_key_is(option, "enabled"))
        return error_set(err, ERR_MAPPER_PARSING,
                         "[%.*s] is not supported on metadata field [_source]",
                         STR_ARG(option->key));
    bool enabled = true;
    bool ok = json_read_bool(option, &enabled, err);
    filter->hidden = !enabled;
    return ok;
}

static bool lists_equal(StrList a, StrList b)
{
    bool equal = a.len == b.len;
    for (size_t i = 0; equal && i < a.len; i++)
        equal = str_equals(a.items[i], b.items[i]);
    return equal;
}

bool tree_merge_source_options(Mapping *mapping, bool existed, const Json *options, Error *err)
{
    if (options->type != JSON_OBJECT)
        return error_set(err, ERR_MAPPER_PARSING, "[_source] config must be an object");
    SourceFilter before = mapping->source, *filter = &mapping->source;
    JSON_FOR_EACH(option, options)
        if (!read_option(mapping->arena, option, filter, err))
            return false;
    if (mapping->series.enabled && mapping_trims_source(mapping))
        return error_set(
            err, ERR_MAPPER_PARSING, "%s",
            filter->hidden ? "_source can not be disabled in index using [time_series] index mode"
                           : "filtering the stored _source is incompatible with synthetic source");
    const char *changed = before.hidden != filter->hidden                   ? "enabled"
                          : !lists_equal(before.includes, filter->includes) ? "includes"
                          : !lists_equal(before.excludes, filter->excludes) ? "excludes"
                                                                            : NULL;
    return !existed || !changed ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Mapper for [_source] conflicts with existing mapper:\n\tCannot update "
                     "parameter [%s]",
                     changed);
}

void tree_print_source_options(const Mapping *mapping, JsonWriter *out)
{
    if (!mapping_trims_source(mapping))
        return;
    json_put_object(out, "_source");
    if (mapping->source.hidden)
        json_put_bool(out, "enabled", false);
    if (mapping->source.includes.len)
        json_put_strings(out, "includes", mapping->source.includes);
    if (mapping->source.excludes.len)
        json_put_strings(out, "excludes", mapping->source.excludes);
    json_end_object(out);
}

bool mapping_has_source(const Mapping *mapping)
{
    return !mapping->source.hidden;
}

bool mapping_trims_source(const Mapping *mapping)
{
    return mapping->source.hidden || mapping->source.includes.len || mapping->source.excludes.len;
}

bool source_trim(const Mapping *mapping, Arena *arena, Str *source, Error *err)
{
    if (!mapping_trims_source(mapping))
        return true;
    JsonWriter out = {0};
    if (mapping->source.hidden)
        json_raw(&out, STR("{}"));
    else if (!source_filter_write(&mapping->source, *source, arena, &out, err))
        return false;
    *source = (Str){arena_copy(arena, out.buf.data, out.buf.len + JSON_PADDING), out.buf.len};
    buf_free(&out.buf);
    return true;
}
