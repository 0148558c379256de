#include "base/breaker.h"
#include "base/hash.h"
#include "base/random.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"
#include <stdarg.h>
#include <stdio.h>

enum { STEPS_PER_CHECK = 1 << 16, GARBAGE_MAX_BYTES = 8 << 10 };

void *run_alloc(ScriptRun *run, size_t size)
{
    enum { OVERHEAD = 16 };
    if (run->building_params)
        return arena_alloc_raw(run->param_values, size);
    run->bytes += size + OVERHEAD;
    run->steps += size / BYTES_PER_STEP;
    return arena_alloc_raw(run->values, size + !size);
}

static ScriptValue stop(ScriptRun *run, const Error *err)
{
    if (!run->halted)
        run->halt = *err;
    run->halted = true;
    run->next_check = 0;
    return SIGNAL(THROWN);
}

#define FORMAT_ARGUMENTS(text, format)               \
    do {                                             \
        va_list args;                                \
        va_start(args, format);                      \
        vsnprintf(text, sizeof(text), format, args); \
        va_end(args);                                \
    } while (0)

ScriptValue run_halt(ScriptRun *run, const char *format, ...)
{
    char reason[ERROR_TEXT_MAX + 1];
    FORMAT_ARGUMENTS(reason, format);
    Error err;
    error_set(&err, ERR_ILLEGAL_ARGUMENT, "%s", reason);
    return stop(run, &err);
}

ScriptValue run_reserve(ScriptRun *run, size_t size)
{
    if (size > MEMORY_MAX_BYTES || run->bytes + size > run->byte_limit)
        return run_halt(run, "a script may allocate at most [%d] MB in one run",
                        MEMORY_MAX_BYTES >> 20);
    return script_null();
}

ScriptValue run_check(ScriptRun *run)
{
    if (run->halted)
        return SIGNAL(THROWN);
    TRY(run_reserve(run, run->text.len));
    if (run->steps > run->step_limit)
        return run_halt(run, "a script may take at most [%d] steps in one run", STEPS_MAX);
    Error err;
    if (!task_check(run->task, &err)) {
        breaker_blame(&err, "script");
        return stop(run, &err);
    }
    run->next_check = run->steps + STEPS_PER_CHECK;
    return script_null();
}

ScriptValue run_throw(ScriptRun *run, const char *name, const char *format, ...)
{
    enum { THROW_STEPS = 100 };
    char message[ERROR_TEXT_MAX], full_name[64];
    FORMAT_ARGUMENTS(message, format);
    snprintf(full_name, sizeof full_name, "%sException", name);
    run->exception = run_object(run, SCRIPT_EXCEPTION, Exception, class_find(str_from(full_name)),
                                script_copy_string(run, str_from(message)))
                         .object;
    run->steps += THROW_STEPS;
    return SIGNAL(THROWN);
}

static bool blames_script(const Error *err)
{
    return error_kind_status(err->kind) == 400 && err->kind != ERR_CANCELLED;
}

ScriptValue run_throw_error(ScriptRun *run, const char *name, const Error *err)
{
    return blames_script(err) ? run_throw(run, name, "%s", err->reason) : stop(run, err);
}

bool run_report(ScriptRun *run, Error *err)
{
    if (run->halted) {
        *err = run->halt;
        return false;
    }
    ScriptValue message = run->exception->message;
    return error_set(err, run->exception->thrown->kind, "%.*s",
                     STR_ARG(message.type == SCRIPT_STRING ? script_str(message) : STR("")));
}

double run_random(ScriptRun *run)
{
    run->has_varied = true;
    if (!run->random)
        random_bytes(&run->random, sizeof run->random);
    return (double)(hash_mix(++run->random) >> 11) * 0x1p-53;
}

bool script_run_has_varied(const ScriptRun *run)
{
    return run->has_varied;
}

static void free_text(void *text)
{
    buf_free(text);
}

static void build_params(ScriptRun *run)
{
    arena_reset(run->param_values);
    run->spellings.len = 0;
    run->building_params = true;
    ScriptValue params = run->params ? script_from_json(run, run->params) : script_new_map(run);
    VEC_FOR_EACH(extra, &run->extra_params)
        script_map_put(run, params, extra->name, extra->value);
    run->variables[SCRIPT_VARIABLE_PARAMS] = params;
    run->param_spellings = run->spellings.len;
    run->building_params = run->params_stale = false;
}

ScriptRun *script_run_create(const Script *script, const Json *params, Task *task, Arena *arena)
{
    ScriptRun *run = arena_new(arena, ScriptRun);
    run->script = script;
    run->params = params;
    run->task = task;
    run->home = arena;
    run->values = arena_create_child(arena);
    run->param_values = arena_create_child(arena);
    run->doc_sites = arena_array(arena, ScriptField *, script->doc_sites + 1);
    run->variables[SCRIPT_VARIABLE_DOC] = SIGNAL(SCRIPT_DOC);
    run->variables[SCRIPT_VARIABLE_SCORE] = script_double(0);
    run->text.budget = arena_budget(arena);
    arena_defer(arena, free_text, &run->text);
    run_prepare(run);
    run->next_check = STEPS_PER_CHECK;
    build_params(run);
    return run;
}

void script_use_docs(ScriptRun *run, ScriptDocs *docs)
{
    run->docs = docs;
}

void script_put_param(ScriptRun *run, Str name, ScriptValue value)
{
    size_t at = 0;
    while (at < run->extra_params.len && !str_equals(run->extra_params.items[at].name, name))
        at++;
    if (at == run->extra_params.len)
        vec_push(run->home, &run->extra_params, (ExtraParam){0});
    run->extra_params.items[at] = (ExtraParam){name, value};
    run->building_params = true;
    script_map_put(run, run->variables[SCRIPT_VARIABLE_PARAMS], name, value);
    run->building_params = false;
}

void script_set(ScriptRun *run, ScriptVariable variable, ScriptValue value)
{
    run->variables[variable] = value;
}

void run_prepare(ScriptRun *run)
{
    run->step_limit = run->steps + STEPS_MAX;
    run->byte_limit = run->bytes + MEMORY_MAX_BYTES;
    run->stack_base = __builtin_frame_address(0);
    run->fault_offset = UINT32_MAX;
    run->halted = false;
    run->text.len = 0;
}

bool script_run(ScriptRun *run, ScriptValue *result, Error *err)
{
    run_prepare(run);
    *result = function_run(run, &run->script->main, NULL, NULL);
    if (LIKELY(result->type != THROWN && !run->halted))
        return true;
    *result = script_null();
    run_report(run, err);
    if (run->halted && !blames_script(err))
        return false;
    return script_blame(run->script, run->fault_offset == UINT32_MAX ? 0 : run->fault_offset,
                        "runtime", err);
}

void script_reset(ScriptRun *run)
{
    /* Emptying the arena for each document would cost more than a small script does. */
    if (run->bytes > GARBAGE_MAX_BYTES) {
        arena_reset(run->values);
        run->bytes = 0;
        run->tail = run->tail_end = NULL;
    }
    run->source = run->variables[SCRIPT_VARIABLE_CTX] = script_null();
    run->variables[SCRIPT_VARIABLE_VALUE] = script_null();
    run->spellings.len = run->param_spellings;
    if (UNLIKELY(run->params_stale))
        build_params(run);
}

void script_forget_document(ScriptRun *run)
{
    run->source = script_null();
}

ScriptValue script_point(ScriptRun *run, ScriptPoint point)
{
    return run_object(run, SCRIPT_GEO_POINT, ScriptPoint, point.lat, point.lon);
}

bool script_to_double(ScriptRun *run, ScriptValue value, double *number, Error *err)
{
    if (script_is_number(value) || value.type == SCRIPT_BOOLEAN || value.type == SCRIPT_DATE) {
        *number = value.type == SCRIPT_DATE ? (double)value.integer : script_real(value);
        return true;
    }
    error_set(err, value.type ? ERR_CLASS_CAST : ERR_NULL_POINTER,
              "the script gave [%s] where a number is needed", type_name(value.type));
    return script_blame(run->script, 0, "runtime", err);
}

bool script_run_is_exhausted(const ScriptRun *run)
{
    return run->halted;
}
