/* Reading and writing `a.name` and `a[key]`. */
#pragma once
#include "script/run/run.h"

ScriptValue property_read(ScriptRun *run, const Node *node, ScriptValue receiver);
ScriptValue property_write(ScriptRun *run, const Node *node, ScriptValue receiver,
                           ScriptValue value);
ScriptValue element_read(ScriptRun *run, ScriptValue receiver, ScriptValue key);
/* Gives the value as it was stored. */
ScriptValue element_write(ScriptRun *run, ScriptValue receiver, ScriptValue key, ScriptValue value);
/* Gives `index` if it is below `size`. */
ScriptValue index_check(ScriptRun *run, int64_t index, size_t size);

/* `field(name)` if `type` is SCRIPT_DOC_FIELD, and otherwise `doc[name]`. */
ScriptValue doc_lookup(ScriptRun *run, ScriptValue name, ScriptType type);
/* `doc[name].get(index)`. */
ScriptValue doc_value(ScriptRun *run, ScriptField *field, int64_t index);
