/* Strings are UTF-8, but are measured and indexed in UTF-16 units, as Java's are. */
#pragma once
#include "script/run/run.h"

/* A SCRIPT_BUILDER. What it holds is never changed in place, so strings may share it. */
typedef struct Builder {
    ScriptValue text;
    uint32_t room; /* After the text. */
} Builder;

ScriptValue builder_append(ScriptRun *run, Builder *builder, ScriptValue value);

/* Appends Java's String.valueOf to the run's `text`. */
ScriptValue text_append(ScriptRun *run, ScriptValue value);
/* Appends to the run's `text`, within the limits. */
ScriptValue text_append_str(ScriptRun *run, Str text);
/* Takes what the run's `text` holds beyond `start`, unless `outcome` is THROWN. */
ScriptValue text_take(ScriptRun *run, size_t start, ScriptValue outcome);
ScriptValue value_to_string(ScriptRun *run, ScriptValue value);
ScriptValue string_concatenate(ScriptRun *run, ScriptValue a, ScriptValue b);

uint32_t string_length(ScriptRun *run, ScriptValue string);
/* The byte at which a unit starts; that of its character, for the second of a pair. */
uint32_t string_offset(ScriptRun *run, ScriptValue string, uint32_t index);
/* `index` is below the length. */
uint16_t string_char_at(ScriptRun *run, ScriptValue string, uint32_t index);

/* By bytes. */
static inline ScriptValue string_slice(ScriptValue string, size_t start, size_t end)
{
    string.half = 0;
    string.text += start;
    string.len = (uint32_t)(end - start);
    return string;
}
