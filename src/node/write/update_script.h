/* The script of an update, which reads and changes `ctx`. */
#pragma once
#include "script/script.h"
#include "shard/get.h"

typedef enum UpdateAction { UPDATE_WRITES, UPDATE_DELETES, UPDATE_DOES_NOTHING } UpdateAction;

typedef struct UpdateSubject {
    Str index, id;
    const StoredDoc *stored; /* NULL when `source` is an upsert's. */
    const Json *source;
} UpdateSubject;

/* Writes the source, as the script leaves it, to `out`. */
bool update_run_script(const ScriptSpec *spec, const UpdateSubject *subject, Task *task,
                       Arena *scratch, UpdateAction *action, JsonWriter *out, Error *err);
