/* Turns the store's news into the next state. */
#pragma once
#include "base/map.h"
#include "cluster/state.h"
#include "cluster/store/store.h"

/* An index as this node has just encoded it, which saves decoding it again. */
typedef struct KnownIndex {
    Str value;
    IndexMeta *meta;
} KnownIndex;

/* `known` holds KnownIndex by key. A key that cannot be read is logged and keeps its old value; the
 * last such failure is left in `err`, whose kind is otherwise ERR_NONE. */
ClusterState *cluster_state_after(const ClusterState *base, const StoreNews *news,
                                  const StrMap *known, Error *err);
