/* A document's terms, found by analyzing its source again. */
#pragma once
#include "base/task.h"
#include "mapping/mapping.h"
#include "shard/view.h"
#include "json/writer.h"

typedef struct TermVectorOptions {
    StrList fields; /* Globs. Without any: those that map `term_vector`, or all if `artificial`. */
    bool positions, offsets, payloads, field_statistics, term_statistics;
    bool artificial;
    const Json *per_field_analyzer, *filter; /* Objects, or NULL. */
} TermVectorOptions;

/* Writes an object with a member for each field. Statistics are those of `view`. */
bool term_vectors_write(const TermVectorOptions *options, const Mapping *mapping, const View *view,
                        const Json *source, Task *task, Arena *arena, JsonWriter *out, Error *err);
