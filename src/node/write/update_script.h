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

/* Where a document goes. A script may take away the id, or the version, which is then negative. */
typedef struct DocAddress {
    Str index, id, routing;
    int64_t version;
} DocAddress;

/* The same on a run that serves many documents; its errors are the script's own. If `address` is
 * not NULL the script may change it, and it then points into the run. */
bool update_apply_script(ScriptRun *run, const UpdateSubject *subject, DocAddress *address,
                         UpdateAction *action, JsonWriter *out, Error *err);
