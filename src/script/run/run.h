/* The state of a running script. Whatever can throw returns a ScriptValue, which is THROWN if it
 * did. */
#pragma once
#include "script/docs.h"
#include "script/host_library.h"
#include "script/syntax/tree.h"

enum {
    STEPS_MAX = 100000000,
    MEMORY_MAX_BYTES = 256 << 20,
    STACK_MAX_BYTES = 256 << 10,
    VALUE_MAX_DEPTH = JSON_MAX_DEPTH,
    BYTES_PER_STEP = 16,
};

/* Beyond the types of values: how a statement or an expression ended without one. */
enum { THROWN = SCRIPT_TYPE_COUNT, FLOW_NEXT, FLOW_BREAK, FLOW_CONTINUE };

#define SIGNAL(kind) ((ScriptValue){.type = (kind)})
/* The value of `expression`; if that throws, so does the calling function. */
#define TRY(expression) TRY_AS(expression, TRY_NAME(__COUNTER__))
#define TRY_NAME(number) TRY_JOIN(tried_, number)
#define TRY_JOIN(a, b) a##b
#define TRY_AS(expression, name)             \
    ({                                       \
        ScriptValue name = (expression);     \
        if (UNLIKELY((name).type == THROWN)) \
            return name;                     \
        name;                                \
    })

typedef struct Exception {
    const ScriptClass *thrown;
    ScriptValue message;
} Exception;

typedef struct ExtraParam {
    Str name;
    ScriptValue value;
} ExtraParam;

typedef struct Undo Undo;

/* Of a run whose values belong to C code. */
typedef struct Hosting {
    bool owns_new; /* New containers are `lasting`: they outlive the script. */
    bool protects; /* Those are saved before they change. */
    Undo *undo;
    uint64_t step_limit;
    size_t byte_limit;
    ProcessorCall *processors;
    void *context;
} Hosting;

struct ScriptRun {
    const Script *script;
    ScriptDocs *docs;
    ScriptField **doc_sites;
    ScriptValue variables[SCRIPT_VARIABLE_COUNT];
    uint64_t steps, next_check, step_limit;
    size_t bytes, byte_limit;
    const char *stack_base;

    Task *task;
    Arena *home;   /* For the life of the run. */
    Arena *values; /* Until the next reset. */
    Arena *param_values;
    const Json *params;
    VEC(ExtraParam) extra_params;
    bool params_stale, building_params;
    VEC(Str) spellings; /* Of the JSON numbers that became doubles. */
    size_t param_spellings;
    VEC(const void *) zones;
    ScriptValue source; /* params._source, once it is read. */
    /* The room after the last concatenation, so that appending to it copies nothing. */
    char *tail, *tail_end;
    Buf text; /* For building one string at a time, with no script code run meanwhile. */
    uint64_t random;
    bool has_varied; /* It has read a clock or drawn a random number. */
    struct DecayMemo *decay;
    struct FormatMemo *format;

    Hosting host;

    Exception *exception;
    uint32_t fault_offset; /* UINT32_MAX until a node is blamed. */
    bool halted;           /* By `halt`, which a script cannot catch. */
    Error halt;
};

/* Not zeroed. It never fails; the next run_spend tests the limit. */
void *run_alloc(ScriptRun *run, size_t size);
ScriptValue run_check(ScriptRun *run);

/* Counts work, and now and then tests the limits and the task. */
static inline ScriptValue run_spend(ScriptRun *run, uint64_t steps)
{
    run->steps += steps;
    return UNLIKELY(run->steps >= run->next_check) ? run_check(run) : script_null();
}

/* Throws unless that much more memory is allowed. */
ScriptValue run_reserve(ScriptRun *run, size_t size);
ScriptValue run_halt(ScriptRun *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* `name` is the class without its `Exception`. */
ScriptValue run_throw(ScriptRun *run, const char *name, const char *format, ...) PRINTF_LIKE(3, 4);
/* Throws the reason of `err`, or halts if it is no fault of the script. */
ScriptValue run_throw_error(ScriptRun *run, const char *name, const Error *err);
/* For the public functions: turns what was thrown into an error. */
bool run_report(ScriptRun *run, Error *err);
/* Starts the limits afresh. */
void run_prepare(ScriptRun *run);
/* Between 0 and 1. */
double run_random(ScriptRun *run);

static inline ScriptValue object_value(ScriptType type, const void *object)
{
    return (ScriptValue){.type = type, .constant = object};
}

#define run_object(run, type, Struct, ...) \
    object_value(type,                     \
                 memcpy(run_alloc(run, sizeof(Struct)), &(Struct){__VA_ARGS__}, sizeof(Struct)))
