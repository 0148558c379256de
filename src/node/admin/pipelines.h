/* The stored ingest pipelines. */
#pragma once
#include "ingest/pipeline.h"
#include "node/node.h"

/* It borrows `state`. */
PipelineStore pipeline_store_of(const ClusterState *state);
/* Refuses one that does not compile. `if_version` may be NULL. */
bool node_put_pipeline(Node *node, Str name, const Json *body, const int64_t *if_version,
                       Arena *arena, Error *err);
/* Whether a member of a stored pipeline says when that was created or modified. */
bool pipeline_member_is_date(const Json *member);
/* `pattern` may hold `*`. Refuses if an index names one of them in its settings. */
bool node_delete_pipelines(Node *node, Str pattern, Error *err);

/* A hash of every pipeline and stored script that a write to `index` could run, short of a reroute.
 * `pipeline` is the one asked for, or empty. Where a template names a pipeline, it covers all. */
uint64_t pipelines_digest(const ClusterState *state, Str index, Str pipeline, Arena *arena);
