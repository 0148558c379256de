/* The fingerprints of the documents that a pipeline dropped. The index has no mark for them, so
 * without these each sync would read them again. */
#pragma once
#include "base/vec.h"
#include "connector/sync/sync.h"

enum { DROPS_MAX = 500000 };

typedef VEC(uint64_t) Fingerprints;

typedef struct Drops {
    Arena *arena;
    Fingerprints earlier; /* Sorted. */
    Fingerprints now;
} Drops;

/* Call with a CPU slot. */
bool drops_load(Drops *drops, Node *node, const SyncPlan *plan, Arena *arena, Error *err);
/* Whether an earlier sync saw it dropped. From any thread. */
bool drops_had(const Drops *drops, uint64_t fingerprint);
/* From one thread at a time. */
void drops_add(Drops *drops, uint64_t fingerprint);
/* A sync that `saw_all` of the source forgets the earlier ones. Call with a CPU slot. */
bool drops_store(Drops *drops, Node *node, const SyncPlan *plan, bool saw_all, Error *err);
