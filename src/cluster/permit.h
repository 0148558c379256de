/* Which names the thread's warrant lets it resolve. The layer above supplies the judge. */
#pragma once
#include "base/warrant.h"
#include "cluster/state.h"

typedef enum NameUse { USE_AS_REQUESTED, USE_TO_READ_DOCUMENTS } NameUse;

typedef struct NameJudge {
    bool (*permits)(Warrant warrant, const ClusterState *state, NameUse use, Str name, Error *err);
} NameJudge;

/* `name` need not exist, and has its date math worked out. `err` may be NULL. */
static inline bool name_is_permitted(const ClusterState *state, NameUse use, Str name, Error *err)
{
    Warrant warrant = warrant_now();
    return !warrant.judge || warrant.judge->permits(warrant, state, use, name, err);
}
