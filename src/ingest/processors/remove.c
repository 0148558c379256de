#include "ingest/field.h"
#include "ingest/metadata.h"
#include <stdlib.h>

typedef struct Remove {
    TextTemplate *fields;
    size_t len;
    bool keeps; /* All but the fields goes. */
    bool ignore_missing;
} Remove;

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Remove *removal = config;
    removal->keeps = json_get(options, "keep") != NULL;
    if (removal->keeps && json_get(options, "field"))
        return error_set(err, ERR_PARSE,
                         "[keep] and [field] cannot both be used in the same processor");
    const Json *field = ingest_option_required(options, removal->keeps ? "keep" : "field", err);
    StrList paths = {0};
    if (!field || !json_read_strings(field, arena, &paths, err))
        return false;
    removal->fields = arena_array(arena, TextTemplate, paths.len + 1);
    removal->len = paths.len;
    for (size_t i = 0; i < paths.len; i++)
        if (!text_template_compile(&removal->fields[i], paths.items[i], arena, err))
            return false;
    return ingest_option_bool(options, "ignore_missing", &removal->ignore_missing, err);
}

/* The rest of each of the sorted `paths` that leads into `name`. */
static StrList paths_within(StrList paths, Str name, Arena *arena)
{
    Buf dotted = {0};
    buf_append_str(&dotted, name);
    buf_append_char(&dotted, '.');
    Str prefix = buf_move_to_arena(&dotted, arena);
    size_t first = str_lower_bound(paths.items, paths.len, sizeof(Str), prefix), end = first;
    while (end < paths.len && str_starts_with(paths.items[end], prefix))
        end++;
    StrList inner = {arena_array(arena, Str, end - first + 1), end - first};
    for (size_t i = 0; i < inner.len; i++)
        inner.items[i] = str_skip(paths.items[first + i], prefix.len);
    return inner;
}

/* Each of the sorted `paths` leads from `map` to a field that stays. */
static bool prune(IngestDoc *doc, ScriptValue map, StrList paths, unsigned depth, Error *err)
{
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(map, &cursor, &key, &value);) {
        Str name = key.type == SCRIPT_STRING ? script_str(key) : STR_NONE;
        size_t at = str_lower_bound(paths.items, paths.len, sizeof(Str), name);
        bool leads_on = at < paths.len && str_starts_with(paths.items[at], name);
        bool whole = depth == JSON_MAX_DEPTH || (depth == 0 && ingest_is_metadata(name)) ||
                     (leads_on && paths.items[at].len == name.len);
        StrList inner = leads_on && !whole ? paths_within(paths, name, doc->scratch) : (StrList){0};
        if (!script_host_spend(doc->values, 1 + inner.len, err) ||
            (!whole && inner.len && value.type == SCRIPT_MAP &&
             !prune(doc, value, inner, depth + 1, err)))
            return false;
        if (!whole && inner.len == 0)
            script_map_remove(doc->values, map, name);
    }
    return true;
}

static bool keep_only(const Remove *removal, IngestDoc *doc, Error *err)
{
    StrList paths = {arena_array(doc->scratch, Str, removal->len + 1), removal->len};
    for (size_t i = 0; i < paths.len; i++)
        if (!text_template_render(&removal->fields[i], doc, &paths.items[i], err))
            return false;
    qsort(paths.items, paths.len, sizeof(Str), str_compare_indirect);
    return prune(doc, doc->ctx, paths, 0, err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Remove *removal = config;
    if (removal->keeps)
        return keep_only(removal, run->doc, err);
    for (size_t i = 0; i < removal->len; i++) {
        Str path;
        if (!text_template_render(&removal->fields[i], run->doc, &path, err) ||
            (!removal->ignore_missing && !ingest_require(run->doc, path, err)))
            return false;
        ingest_remove(run->doc, path);
    }
    return true;
}

const ProcessorType remove_processor = {"remove", "field keep ignore_missing", sizeof(Remove),
                                        compile, apply};
