/* Walks the tree, for one document at a time. */
#pragma once
#include "script/run/run.h"

typedef struct Closure Closure;

/* A SCRIPT_FUNCTION: a lambda with the values it captured, or one of the library's. */
struct Closure {
    const Function *function;
    ScriptValue (*native)(ScriptRun *run, const Closure *closure, const ScriptValue *args);
    uint32_t native_arity;
    ScriptValue captured[];
};

ScriptValue function_run(ScriptRun *run, const Function *function, const ScriptValue *captured,
                         const ScriptValue *args);
ScriptValue closure_call(ScriptRun *run, ScriptValue closure, uint32_t count,
                         const ScriptValue *args);

static inline ScriptValue call_with(ScriptRun *run, ScriptValue closure, ScriptValue argument)
{
    return closure_call(run, closure, 1, &argument);
}

static inline ScriptValue call_with_pair(ScriptRun *run, ScriptValue closure, ScriptValue a,
                                         ScriptValue b)
{
    return closure_call(run, closure, 2, (ScriptValue[]){a, b});
}
