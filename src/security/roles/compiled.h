/* A Caller's parts, for the files of this layer alone. */
#pragma once
#include "security/caller.h"
#include "security/roles/role.h"

struct Caller {
    _Atomic unsigned references;
    Arena *arena;
    const Json *description;
    Str owner;
    VEC(RoleSet) sets; /* At least one. */
};

/* What the caller may do to an index, an alias or a stream, by this very name. */
Needs caller_needs_on(const Caller *caller, const ClusterState *state, Str name);
Needs role_set_needs_on(const RoleSet *set, const ClusterState *state, Str name);
/* Whether it may read all of an index, with no help from an alias. */
bool role_set_reads_whole(const RoleSet *set, const ClusterState *state, Str index);
/* None for one that does not exist. */
const Aliases *aliases_of_index(const ClusterState *state, Str index);
/* Fails with ERR_FORBIDDEN and a reason that names the caller, and goes on with `format`. */
bool caller_refuse(const Caller *caller, Error *err, const char *format, ...) PRINTF_LIKE(3, 4);
