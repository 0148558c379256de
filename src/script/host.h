/* For C code that edits values itself, and hands them to several scripts in turn. */
#pragma once
#include "script/script.h"

/* A run with no script of its own. */
ScriptRun *script_host_create(ScriptContext context, Task *task, Arena *arena);
/* Runs `script`, which must not read `doc`, on the host's values. `params` may be NULL. */
bool script_host_run(ScriptRun *host, const Script *script, const Json *params, ScriptValue *result,
                     Error *err);

/* NULL when absent. Valid until the next insertion. */
ScriptValue *script_map_find(ScriptRun *run, ScriptValue map, Str key);
void script_map_remove(ScriptRun *run, ScriptValue map, Str key);
void script_list_add(ScriptRun *run, ScriptValue list, ScriptValue item);
void script_list_remove(ScriptRun *run, ScriptValue list, uint32_t index);
/* Adds each of the list `items` that `list` does not have by then. */
bool script_list_add_absent(ScriptRun *run, ScriptValue list, ScriptValue items, Error *err);
