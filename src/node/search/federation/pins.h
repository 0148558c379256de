/* Points in time and scrolls that may span clusters: each cluster pins its own views. */
#pragma once
#include "node/search/federation/parties.h"
#include "node/search/paging/closing.h"

typedef struct OpenedPoint {
    Str id;
    SearchPartial shards;           /* Only their number and their failures. */
    const ClusterReports *clusters; /* NULL for this cluster alone. */
} OpenedPoint;

/* As point_in_time_open, for a target that may name other clusters. */
bool point_in_time_open_across(Node *node, const SearchTarget *target,
                               const WrittenQuery *index_filter, int64_t keep_alive_millis,
                               Task *task, OpenedPoint *point, Error *err);

/* The pins of its parties. */
Freed federation_close(const Federation *federation);
/* As pins_close_everywhere, for an id that may span clusters. */
bool pins_close_across(Node *node, PinKind kind, Str id, Freed *freed, Error *err);

extern const PeerAction federated_pin_action, federated_close_action;
