/* What the pipelines have done on this node. The counts of one are kept with its definition, and so
 * start again when that changes. */
#pragma once
#include "cluster/state.h"
#include "ingest/pipeline.h"

/* The pipelines of `state`, which it borrows, counted as they run. */
PipelineStore pipeline_store_counting(const ClusterState *state);
/* Where one thread counts documents, for as long as `arena` lasts. */
Tally *ingest_stats_open_total(Arena *arena);
/* The member `ingest` of a node's statistics. */
void ingest_stats_write(const ClusterState *state, Arena *arena, JsonWriter *out);
