/* Role descriptors, in Elasticsearch's shape, compiled. */
#pragma once
#include "security/roles/name_set.h"
#include "security/roles/privileges.h"
#include "json/json.h"

/* One entry of `indices` or `remote_indices`. */
typedef struct IndexGrant {
    const Json *written;
    Needs needs;
    StrList privileges;
    NameSet names;
    NameSet clusters;
    bool reaches_restricted;
    const Json *query, *field_security; /* Each is NULL for none. */
} IndexGrant;

typedef VEC(IndexGrant) IndexGrants;

/* The union of some roles. Starts zeroed, and points into their descriptors. */
typedef struct RoleSet {
    Needs cluster;
    StrMap cluster_privileges; /* By name. */
    IndexGrants local, remote;
    Needs somewhere; /* On any index at all, here or remote. */
    unsigned layer;
} RoleSet;

bool role_set_add(RoleSet *set, const Json *descriptor, Arena *arena, Error *err);

static inline bool grant_has(const IndexGrant *grant, Str name)
{
    return (grant->reaches_restricted || !name_is_restricted(name)) &&
           name_set_has(&grant->names, name);
}
