/* What each cluster gave to a search across clusters. */
#pragma once
#include "search/partial.h"

typedef enum ClusterStatus {
    CLUSTER_RUNNING,
    CLUSTER_SUCCESSFUL,
    CLUSTER_PARTIAL, /* Some of its shards failed, or ran out of time. */
    CLUSTER_SKIPPED,
    CLUSTER_FAILED,
} ClusterStatus;

typedef struct ClusterReport {
    Str alias;   /* Empty for this cluster. */
    Str indices; /* As it was asked for them. */
    ClusterStatus status;
    bool has_answered, timed_out;
    int64_t took_millis;
    uint32_t shards;
    ShardFailures failures; /* Of its shards or, if it has not answered, its own. */
    int round_trips;
    bool sent_hits_unasked, chose_by_cost;
} ClusterReport;

typedef struct ClusterReports {
    ClusterReport *items;
    size_t len;
    bool fail_search; /* By shard failures that are not excused. */
} ClusterReports;

/* For each of these, `clusters` may be NULL. This writes the member `_clusters`. */
void clusters_put(JsonWriter *out, const ClusterReports *clusters);
/* The member `clusters` of `profile`, which says how each remote that answered was asked:
 *
 *   "eu": {"minimize_roundtrips": true, "chosen_by_cost": true, "round_trips": 1}
 *
 * Fetching the documents that a query looks up in other clusters is not counted. */
void clusters_put_profile(JsonWriter *out, const ClusterReports *clusters);
/* The failure of the first cluster that was left out, or NULL. */
const Error *clusters_first_absence(const ClusterReports *clusters);
