/* The index that a sync writes to, and the pipelines on the way there. */
#pragma once
#include "connector/sync/sync.h"
#include "security/access_list.h"

#define ACCESS_INDEX_PREFIX ".search-acl-filter-"

typedef struct Target {
    Node *node;
    Str name;                    /* Of the index itself, where the connector names an alias. */
    Str uuid;                    /* Empty in a dry run if there is no such index. */
    Str routing;                 /* The alias's. */
    Str pipeline;                /* As in a BulkItem. */
    const struct Caller *writer; /* Under a login, keeps pipelines from leading elsewhere. */
    bool is_piped;
    bool may_alter_access; /* A pipeline may do something with ACCESS_FIELD. */
    uint64_t pipelines_digest;
} Target;

/* These are called with a CPU slot. */

/* Creates and maps the index if need be, unless the run is dry. Refuses one that cannot be synced.
 */
bool target_open(Target *target, Node *node, const SyncPlan *plan, Arena *arena, Error *err);
/* Maps the fields that the index lacks as if their `samples` had come first, and so under its
 * dynamic templates and `dynamic`. One that a pipeline names may be converted, and is left out. */
bool target_map_samples(const Target *target, const StrMap *samples, Arena *scratch, Error *err);
/* Fails if the index has been deleted. `reshaped`: its pipelines are no longer what they were. */
bool target_check(const Target *target, bool *reshaped, Error *err);
bool target_count(const Target *target, bool refresh, int64_t *documents, Error *err);
