/* A stored pipeline is compiled once, and shared by all threads while its definition stands. */
#pragma once
#include "cluster/state.h"
#include "ingest/pipeline.h"

/* `definition` is one of `state`. The result lasts as long as both `state` and `arena`. NULL on
 * failure. */
const Pipeline *pipeline_cache_get(const ClusterState *state, const Definition *definition,
                                   Arena *arena, Error *err);
