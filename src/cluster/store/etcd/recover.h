/* Rebuilds a cluster's keys in etcd from the mirrors of its nodes, which must be stopped. */
#pragma once
#include "base/settings.h"

typedef struct Recovery {
    const Settings *settings;
    Str cluster_name;
    StrList mirror_folders; /* Terminated. The caller holds their locks. */
    bool may_discard;       /* What etcd holds and these folders do not. */
} Recovery;

/* `report` says what was done. It does nothing if etcd already has all that the folders know, so it
 * can run on one machine after another. */
bool etcd_recover(const Recovery *recovery, Arena *arena, Str *report, Error *err);
