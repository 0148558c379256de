/* Elasticsearch's named privileges, and the needs that each meets. */
#pragma once
#include "base/error.h"
#include "security/privilege.h"

typedef uint64_t Needs;

#define NEEDS_OF(need) ((Needs)1 << (need))
/* What only `all` has: the features that Trawl lacks. */
#define NEEDS_REST NEEDS_OF(NEED_COUNT)

typedef struct Privilege {
    const char *name;
    Needs needs; /* None if it is for a feature that Trawl lacks. */
} Privilege;

typedef struct PrivilegeTable {
    const char *kind;
    const Privilege *items; /* The weaker come first. */
    size_t len;
} PrivilegeTable;

extern const PrivilegeTable cluster_privileges, index_privileges, remote_cluster_privileges;

const Privilege *privilege_find(const PrivilegeTable *table, Str name, Error *err);
/* The table whose privileges can meet it. */
const PrivilegeTable *privileges_for(Need need);

static inline bool need_is_of_index(Need need)
{
    return need >= NEED_READ;
}

static inline bool need_is_of_cluster(Need need)
{
    return need > NEED_LOGIN && need < NEED_READ;
}
