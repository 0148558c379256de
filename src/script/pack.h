/* Plain data as bytes, which outlive a run and may go to another node.
 *
 *   value = u8 ScriptType, then by type: nothing; a signed varint; a double; a string;
 *           detail, count, value*            (a list or an array)
 *           detail, sorted, count, (value, value)*    (a set or a map)
 *           milliseconds, nanoseconds, zone  (a date)
 *           two doubles                      (a point) */
#pragma once
#include "script/value.h"

/* Appends a value that `run` holds. Fails unless it is plain data. */
bool script_pack(ScriptRun *run, ScriptValue value, Buf *out, Error *err);
/* Makes a value that `run` holds. `bytes` are untrusted. */
bool script_unpack(ScriptRun *run, Str bytes, ScriptValue *value, Error *err);
