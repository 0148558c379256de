/* Takes documents through the pipelines and the mapping that a write would meet, and writes
 * nothing. Pipelines and templates may be given that stand in for the stored ones. */
#pragma once
#include "node/ingest/chain.h"

typedef struct Rehearsal Rehearsal;

/* Reads the substitutions and `mapping_addition` in `body`. NULL on failure. */
Rehearsal *rehearsal_create(const ClusterState *state, const Json *body, Task *task, Error *err);
/* Writes the members that tell a document's outcome, which may be an error. */
void rehearsal_put_outcome(Rehearsal *rehearsal, IngestAddress address, Str source, Str pipeline,
                           JsonWriter *out);
