/* What the processors that take a regular expression share. */
#pragma once
#include "ingest/field.h"
#include "ingest/patterns/allowance.h"

/* A required option. */
bool ingest_option_regex(const Json *options, const char *name, const Regex **regex, Arena *arena,
                         Error *err);

typedef enum SplitMode {
    SPLIT_TRIMMED, /* Drops the empty pieces at the end. */
    SPLIT_ALL,
    SPLIT_ONCE,
} SplitMode;

/* Java's String.split: a list of strings that point into `text`. */
bool split_text(IngestRun *run, const Regex *separator, Str text, SplitMode mode,
                ScriptValue *pieces, Error *err);
