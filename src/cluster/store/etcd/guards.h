/* A commit's guards as etcd's comparisons. etcd allows only so many, however they are nested. So
 * many guards are read first, and the commit then depends on a few ranges being unchanged. */
#pragma once
#include "cluster/store/etcd/protocol/gateway.h"
#include "cluster/store/etcd/protocol/request.h"

typedef struct Comparison {
    KeyRange keys;
    const char *relation;
    int64_t revision;
} Comparison;

typedef struct GuardPlan {
    VEC(Comparison) comparisons;
    bool is_strict;  /* The comparisons may fail though every guard holds. */
    bool has_failed; /* A guard was found not to hold. */
} GuardPlan;

bool guards_plan(EtcdLink *link, const StoreCommit *commit, int64_t deadline, Arena *arena,
                 GuardPlan *plan, Error *err);
