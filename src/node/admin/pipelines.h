/* The stored ingest pipelines. */
#pragma once
#include "ingest/pipeline.h"
#include "node/node.h"

/* It borrows `state`. */
PipelineStore pipeline_store_of(const ClusterState *state);
/* Refuses one that does not compile. */
bool node_put_pipeline(Node *node, Str name, const Json *body, Arena *arena, Error *err);
/* `pattern` may hold `*`. Refuses if an index names one of them in its settings. */
bool node_delete_pipelines(Node *node, Str pattern, Error *err);
