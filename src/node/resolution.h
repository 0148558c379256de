/* What the names in an expression are, here and in other clusters. */
#pragma once
#include "cluster/resolve.h"
#include "node/transport/transport.h"
#include "json/writer.h"

typedef struct Resolution {
    Node *node;
    StrList names;
    IndicesOptions options;
    Task *task;
} Resolution;

/* The reply of `_resolve/index`. No `modes` means any. */
bool resolution_write_indices(const Resolution *resolution, StrList modes, JsonWriter *out,
                              Error *err);
/* The reply of `_resolve/cluster`. Without names it lists the remote clusters. `timeout_millis`, if
 * positive, replaces their deadlines. */
bool resolution_write_clusters(const Resolution *resolution, int64_t timeout_millis,
                               JsonWriter *out, Error *err);

extern const PeerAction resolve_index_action, resolve_cluster_action;
