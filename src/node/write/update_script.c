#include "node/write/update_script.h"
#include "base/clock.h"

static ScriptValue make_context(ScriptRun *run, const UpdateSubject *subject, int64_t now)
{
    const StoredDoc *stored = subject->stored;
    ScriptValue ctx = script_new_map(run);
    script_map_put(run, ctx, STR("_index"), script_string(subject->index));
    script_map_put(run, ctx, STR("_id"), script_string(subject->id));
    script_map_put(run, ctx, STR("_now"), script_long(now));
    if (stored) {
        script_map_put(run, ctx, STR("_version"), script_long(stored->state.stamp.version));
        script_map_put(run, ctx, STR("_routing"),
                       stored->routing.len ? script_string(stored->routing) : script_null());
    }
    return ctx;
}

static bool same_value(ScriptValue a, ScriptValue b)
{
    return a.type == b.type && (a.type == SCRIPT_STRING ? str_equals(script_str(a), script_str(b))
                                                        : a.integer == b.integer);
}

static bool is_address(Str name)
{
    return str_is(name, "_index") || str_is(name, "_id") || str_is(name, "_routing") ||
           str_is(name, "_version");
}

/* Only `_source` and `op` are the script's to change, and the address of a document that `moves`.
 */
static bool check_metadata(ScriptRun *run, ScriptValue ctx, ScriptValue original, bool moves,
                           Error *err)
{
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(ctx, &cursor, &key, &value);) {
        Str name, text;
        if (!script_text(run, key, &name, err))
            return false;
        if (str_is(name, "_source") || str_is(name, "op") || (moves && is_address(name)) ||
            same_value(script_map_get(run, original, name), value))
            continue;
        if (is_address(name) || str_is(name, "_now"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "%.*s cannot be updated", STR_ARG(name));
        return script_text(run, value, &text, err) &&
               error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot put key [%.*s] with value [%.*s] into ctx", STR_ARG(name),
                         STR_ARG(text));
    }
    return true;
}

static bool read_name(ScriptRun *run, ScriptValue ctx, Str key, Str *name, Error *err)
{
    ScriptValue value = script_map_get(run, ctx, key);
    *name = STR_NONE;
    return value.type == SCRIPT_NULL || script_text(run, value, name, err);
}

static bool read_address(ScriptRun *run, ScriptValue ctx, DocAddress *address, Error *err)
{
    ScriptValue version = script_map_get(run, ctx, STR("_version"));
    if (version.type != SCRIPT_NULL && !script_is_integer(version))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "_version may only be set to an int or a long");
    address->version = version.type == SCRIPT_NULL ? -1 : version.integer;
    return read_name(run, ctx, STR("_index"), &address->index, err) &&
           read_name(run, ctx, STR("_id"), &address->id, err) &&
           read_name(run, ctx, STR("_routing"), &address->routing, err);
}

static bool read_action(ScriptRun *run, ScriptValue op, bool inserts, UpdateAction *action,
                        Error *err)
{
    Str name;
    if (!script_text(run, op, &name, err))
        return false;
    /* Deleting what is not there yet leaves nothing to do. */
    if (str_is(name, "noop") || str_is(name, "none") || (inserts && str_is(name, "delete")))
        *action = UPDATE_DOES_NOTHING;
    else if (str_is(name, "delete"))
        *action = UPDATE_DELETES;
    else if (str_is(name, inserts ? "create" : "index"))
        *action = UPDATE_WRITES;
    else
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[op] must be one of %s, not [%.*s]",
                         inserts ? "create, noop" : "delete, index, noop", STR_ARG(name));
    return true;
}

static bool blame_script(Error *err)
{
    /* An error has room for one cause, so the script's own joins its reason. */
    if (err->kind == ERR_SCRIPT) {
        Error inner = *err;
        error_set(err, ERR_SCRIPT, "%s at offset [%u]: %s", inner.reason, inner.excerpt.offset,
                  inner.cause_reason);
    }
    return error_wrap(err, ERR_ILLEGAL_ARGUMENT, "failed to execute script");
}

static bool run_on_context(ScriptRun *run, const UpdateSubject *subject, DocAddress *address,
                           UpdateAction *action, ScriptValue *source, Error *err)
{
    int64_t now = clock_epoch_millis();
    ScriptValue ctx = make_context(run, subject, now), result;
    script_map_put(run, ctx, STR("op"),
                   script_string(subject->stored ? STR("index") : STR("create")));
    script_map_put(run, ctx, STR("_source"), script_from_json(run, subject->source));
    script_set(run, SCRIPT_VARIABLE_CTX, ctx);
    if (!script_run(run, &result, err))
        return false;
    *source = script_map_get(run, ctx, STR("_source"));
    return check_metadata(run, ctx, make_context(run, subject, now), address != NULL, err) &&
           (!address || read_address(run, ctx, address, err)) &&
           read_action(run, script_map_get(run, ctx, STR("op")), !subject->stored, action, err);
}

static bool write_source(ScriptRun *run, ScriptValue source, UpdateAction action, JsonWriter *out,
                         Error *err)
{
    if (source.type != SCRIPT_MAP && action != UPDATE_WRITES)
        source = script_new_map(run);
    if (source.type != SCRIPT_MAP)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[ctx._source] must be a map");
    return script_write_json(run, source, out, err);
}

bool update_apply_script(ScriptRun *run, const UpdateSubject *subject, DocAddress *address,
                         UpdateAction *action, JsonWriter *out, Error *err)
{
    ScriptValue source;
    return run_on_context(run, subject, address, action, &source, err) &&
           write_source(run, source, *action, out, err);
}

bool update_run_script(const ScriptSpec *spec, const UpdateSubject *subject, Task *task,
                       Arena *scratch, UpdateAction *action, JsonWriter *out, Error *err)
{
    Arena *arena = arena_create_child(scratch);
    const Script *script = script_compile(spec, SCRIPT_FOR_UPDATE, arena, err);
    ScriptRun *run = script ? script_run_create(script, spec->params, task, arena) : NULL;
    ScriptValue source;
    bool ok = run && run_on_context(run, subject, NULL, action, &source, err)
                  ? write_source(run, source, *action, out, err)
                  : blame_script(err);
    arena_free(arena);
    return ok;
}
