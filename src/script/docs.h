/* How a script reads documents. The implementer has a present batch of documents, and a present
 * document within it. */
#pragma once
#include "script/script.h"

typedef struct ScriptField {
    Str name;
    /* Of its values in `doc`: boolean, long, double, string, date or geo point. Null if unmapped.
     */
    ScriptType type;
    ScriptType exact_type; /* Of its values in `field()`, which keeps ints and floats. */
    bool columnar;         /* `column` can read it. */
} ScriptField;

/* A field in the present batch, by row. */
typedef struct ScriptColumn {
    const int64_t *counts; /* NULL when each row has one value. */
    /* Each row's least value, or 0: doubles, or else int64s. A date is its epoch milliseconds, and
     * a string is its ordinal. */
    const void *firsts;
} ScriptColumn;

/* Distances are in meters. */
typedef struct ScriptGeometry {
    double (*distance)(ScriptPoint a, ScriptPoint b, bool flat);
    bool (*parse_point)(Str text, ScriptPoint *point, Error *err);
    bool (*parse_distance)(Str text, double *meters, Error *err);
} ScriptGeometry;

typedef struct ScriptDocs ScriptDocs;

struct ScriptDocs {
    const ScriptGeometry *geometry;
    /* The result lasts as long as the run. NULL for a field that scripts cannot read. */
    ScriptField *(*field)(ScriptDocs *docs, Str name, Error *err);
    /* Of the present document. Its values ascend. */
    uint32_t (*count)(ScriptDocs *docs, ScriptField *field);
    ScriptValue (*value)(ScriptDocs *docs, ScriptField *field, uint32_t index);
    const Json *(*source)(ScriptDocs *docs, Arena *arena, Error *err);
    /* The document's number in its shard, and a hash of the shard's name. */
    uint32_t (*number)(ScriptDocs *docs);
    uint64_t salt;

    ScriptColumn (*column)(ScriptDocs *docs, ScriptField *field);
    /* What `column` gives for this string, or -1. */
    int64_t (*ordinal)(ScriptDocs *docs, ScriptField *field, Str text);
};

void script_use_docs(ScriptRun *run, ScriptDocs *docs);

/* A script turned into operations on whole columns. */
typedef struct ScriptBatch ScriptBatch;

/* For the run's params and fields, giving a boolean in SCRIPT_FOR_FILTER and otherwise a number.
 * NULL if the script does more than arithmetic and branching. It lives as long as the run. */
ScriptBatch *script_batch_plan(ScriptRun *run);
/* Sets `out` for the `count` rows of the present batch; a boolean is 0 or 1. `scores` may be NULL.
 * Lists in `faulty`, and counts, the rows that script_run must do instead, because they throw. */
uint32_t script_batch_run(ScriptBatch *batch, uint32_t count, const float *scores, double *out,
                          uint32_t *faulty);
/* In its place for SCRIPT_FOR_STATE_MAP: changes `state` as the first rows would, and counts them.
 * script_run must do the rest. */
uint32_t script_batch_apply(ScriptBatch *batch, uint32_t count, const float *scores);
