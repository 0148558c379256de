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

/* Only `_source` and `op` are the script's to change. */
static bool check_metadata(ScriptRun *run, ScriptValue ctx, ScriptValue original, Error *err)
{
    ScriptValue key, value;
    for (uint32_t cursor = 0; script_map_next(ctx, &cursor, &key, &value);) {
        Str name;
        if (!script_text(run, key, &name, err))
            return false;
        if (str_is(name, "_source") || str_is(name, "op"))
            continue;
        ScriptValue was = script_map_get(run, original, name);
        bool same = was.type == value.type &&
                    (value.type == SCRIPT_STRING ? str_equals(script_str(was), script_str(value))
                                                 : was.integer == value.integer);
        if (!same)
            return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] of [ctx] cannot be updated",
                             STR_ARG(name));
    }
    return true;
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
                         inserts ? "create or noop" : "delete, index or noop", STR_ARG(name));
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

static bool run_script(ScriptRun *run, const UpdateSubject *subject, UpdateAction *action,
                       JsonWriter *out, Error *err)
{
    int64_t now = clock_epoch_millis();
    ScriptValue ctx = make_context(run, subject, now), result;
    script_map_put(run, ctx, STR("op"),
                   script_string(subject->stored ? STR("index") : STR("create")));
    script_map_put(run, ctx, STR("_source"), script_from_json(run, subject->source));
    script_set(run, SCRIPT_VARIABLE_CTX, ctx);
    if (!script_run(run, &result, err) ||
        !check_metadata(run, ctx, make_context(run, subject, now), err) ||
        !read_action(run, script_map_get(run, ctx, STR("op")), !subject->stored, action, err))
        return blame_script(err);
    ScriptValue source = script_map_get(run, ctx, STR("_source"));
    if (source.type != SCRIPT_MAP && *action != UPDATE_WRITES)
        source = script_new_map(run);
    if (source.type != SCRIPT_MAP)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[ctx._source] must be a map");
    return script_write_json(run, source, out, err);
}

bool update_run_script(const ScriptSpec *spec, const UpdateSubject *subject, Task *task,
                       Arena *scratch, UpdateAction *action, JsonWriter *out, Error *err)
{
    Arena *arena = arena_create_child(scratch);
    const Script *script = script_compile(spec, SCRIPT_FOR_UPDATE, arena, err);
    bool ok = script ? run_script(script_run_create(script, spec->params, task, arena), subject,
                                  action, out, err)
                     : blame_script(err);
    arena_free(arena);
    return ok;
}
