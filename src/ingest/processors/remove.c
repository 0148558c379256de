#include "ingest/field.h"
#include "ingest/metadata.h"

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

/* Each of `paths` leads from `map` to a field that stays. */
static bool prune(IngestDoc *doc, ScriptValue map, StrList paths, unsigned depth, Error *err)
{
    StrList inner = {arena_array(doc->scratch, Str, paths.len + 1), 0};
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(map, &cursor, &key, &value);) {
        Str name = key.type == SCRIPT_STRING ? script_str(key) : STR_NONE;
        bool whole = depth == JSON_MAX_DEPTH || (depth == 0 && ingest_is_metadata(name));
        inner.len = 0;
        for (const Str *path = paths.items; path < paths.items + paths.len; path++) {
            whole |= str_equals(*path, name);
            if (path->len > name.len && path->ptr[name.len] == '.' && str_starts_with(*path, name))
                inner.items[inner.len++] = str_skip(*path, name.len + 1);
        }
        if (!script_host_spend(doc->values, 1 + paths.len, err) ||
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
