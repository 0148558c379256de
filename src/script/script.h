/* Painless. A ScriptSpec is what a request says; a Script is its compiled source, constant and
 * shared between threads and requests; a ScriptRun runs one on one thread, any number of times.
 *
 *   ScriptRun *run = script_run_create(script, spec.params, task, arena);
 *   for each document:
 *       script_reset(run);
 *       ScriptValue ctx = script_new_map(run), result;
 *       script_map_put(run, ctx, STR("_source"), script_from_json(run, source));
 *       script_set(run, SCRIPT_VARIABLE_CTX, ctx);
 *       script_run(run, &result, err) && script_write_json(run, script_map_get(...), out, err);
 *
 * Scripts that read `doc` are run through query/script/doc_script.h. */
#pragma once
#include "base/task.h"
#include "script/value.h"

typedef struct ScriptSpec {
    Str source;         /* Its `ptr` is NULL until a stored script is resolved. */
    Str id;             /* Of a stored script; otherwise its `ptr` is NULL. */
    Str lang;           /* Empty when not given. */
    const Json *params; /* An object, or NULL. */
} ScriptSpec;

/* `json` is the value of a `script` member: an object, or the source. `spec` points into it. */
bool script_spec_parse(const Json *json, ScriptSpec *spec, Error *err);
/* Fills in the `source` and `lang` of a stored script, held by `arena`. Leaves others alone. */
bool script_spec_resolve(ScriptSpec *spec, Arena *arena, Error *err);

/* Where stored scripts are kept. `find` gives the object with `lang` and `source`, held by `arena`,
 * or NULL. */
typedef struct ScriptStore {
    const Json *(*find)(void *context, Str id, Arena *arena);
    void *context;
} ScriptStore;

/* For the whole process, while no request runs. */
void script_use_store(ScriptStore store);

/* It decides which variables and functions a script has. All have `params`. */
typedef enum ScriptContext {
    SCRIPT_FOR_TEST,
    SCRIPT_FOR_FILTER,      /* doc */
    SCRIPT_FOR_SCORE,       /* doc, _score, and saturation, sigmoid, decay*, randomScore */
    SCRIPT_FOR_SORT,        /* doc, _score */
    SCRIPT_FOR_FIELD,       /* doc */
    SCRIPT_FOR_TERMS_SET,   /* doc */
    SCRIPT_FOR_AGGREGATION, /* doc, _score, _value */
    SCRIPT_FOR_BUCKETS,     /* Only params, which script_put_param adds to. */
    SCRIPT_FOR_WINDOW,      /* values */
    SCRIPT_FOR_STATE,       /* state */
    SCRIPT_FOR_STATE_MAP,   /* state, doc, _score */
    SCRIPT_FOR_STATES,      /* states */
    SCRIPT_FOR_UPDATE,      /* ctx; also for update by query and reindex. */
    SCRIPT_FOR_INGEST,      /* ctx */
    SCRIPT_CONTEXT_COUNT,
} ScriptContext;

/* By Elasticsearch's name, such as `score`. */
bool script_context_find(Str name, ScriptContext *context, Error *err);

typedef enum ScriptVariable {
    SCRIPT_VARIABLE_PARAMS,
    SCRIPT_VARIABLE_DOC,
    SCRIPT_VARIABLE_SCORE,
    SCRIPT_VARIABLE_VALUE,
    SCRIPT_VARIABLE_CTX,
    SCRIPT_VARIABLE_VALUES,
    SCRIPT_VARIABLE_STATE,
    SCRIPT_VARIABLE_STATES,
    SCRIPT_VARIABLE_COUNT,
} ScriptVariable;

typedef struct Script Script;

/* Resolves a stored script. The result comes from a cache, and is held by `arena`. */
const Script *script_compile(const ScriptSpec *spec, ScriptContext context, Arena *arena,
                             Error *err);
bool script_uses(const Script *script, ScriptVariable variable);

/* `params` may be NULL. The run lives in `arena`. */
ScriptRun *script_run_create(const Script *script, const Json *params, Task *task, Arena *arena);
/* Adds to `params` for all later runs. `name` and any text in `value` are borrowed. */
void script_put_param(ScriptRun *run, Str name, ScriptValue value);
/* Until the next script_reset. */
void script_set(ScriptRun *run, ScriptVariable variable, ScriptValue value);
/* Fails with ERR_SCRIPT and a cause, or with what task_check reports. */
bool script_run(ScriptRun *run, ScriptValue *result, Error *err);
/* Whether the last run was stopped at a limit. */
bool script_run_is_exhausted(const ScriptRun *run);
/* Whether any run so far has read a clock or drawn a random number. */
bool script_run_has_varied(const ScriptRun *run);
/* Frees every value of the run, and undoes what the script did to `params`. */
void script_reset(ScriptRun *run);
/* In its place between documents, for a script whose values must last. */
void script_forget_document(ScriptRun *run);
