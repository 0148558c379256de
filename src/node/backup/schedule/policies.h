/* The stored snapshot policies, each with what has come of it. */
#pragma once
#include "node/backup/schedule/policy.h"
#include "node/node.h"

typedef enum PolicyCount {
    POLICY_TAKEN,
    POLICY_FAILED,
    POLICY_DELETED,
    POLICY_DELETION_FAILED,
    POLICY_COUNTS
} PolicyCount;

/* As replies name them. */
extern const char *const policy_count_names[POLICY_COUNTS];

typedef struct StoredPolicy {
    Str id;
    const Json *body;
    int64_t version, modified_millis;
    int64_t served_millis; /* Every due time up to this has had its run. */
    bool is_unfinished;    /* The run of the last one has not recorded its outcome. */
    const Json *last_success, *last_failure; /* Each may be NULL. */
    int64_t counts[POLICY_COUNTS];
} StoredPolicy;

/* It points into the definition. */
StoredPolicy stored_policy_of(const Definition *definition);
bool stored_policy_find(const ClusterState *state, Str id, StoredPolicy *stored, Error *err);
/* When its next run is due, which may have passed; INT64_MAX for never. */
int64_t stored_policy_due(const StoredPolicy *stored, const ClusterState *state);

/* Changes a policy under the cluster's lock, unless `amend` returns false. What that sets may live
 * in `scratch`. Returns whether a change is known to be committed. */
typedef bool (*PolicyAmendment)(StoredPolicy *stored, const ClusterState *state, void *context,
                                Arena *scratch);
bool policies_amend(Node *node, Str id, PolicyAmendment amend, void *context);

bool policies_put(Node *node, Str id, const Json *body, Error *err);
bool policies_delete(Node *node, Str id, Error *err);
bool policies_are_stopped(const ClusterState *state);
bool policies_set_stopped(Node *node, bool stopped, Error *err);
