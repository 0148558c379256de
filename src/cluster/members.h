/* The nodes that hold a lease, and their leader. Immutable, and shared by reference count. */
#pragma once
#include "base/settings.h"
#include "cluster/shard_route.h"

typedef struct Member {
    Str id;      /* Kept in its data folder. */
    Str session; /* New for each run. */
    Str name;
    Str transport_url, http_url;                    /* Either may be empty. */
    Settings attributes;                            /* Its `node.attr.*`, without that prefix. */
    int64_t disk_total_bytes, disk_available_bytes; /* To about a hundredth of the disk. */
    int64_t revision;
} Member;

typedef struct Members {
    Member *items; /* Sorted by id. */
    size_t len;
    Str leader_session;      /* Empty while there is no leader. */
    int64_t leader_revision; /* Of the leader's key; 0 likewise. */
    _Atomic uint32_t references;
    Arena *arena;
} Members;

/* These return NULL when there is none. */
const Member *members_find(const Members *members, Str id);
const Member *members_leader(const Members *members);

/* Whether the copy is in sync, has not failed, and its node is a member. */
bool copy_is_active(const Copy *copy, const Members *members);
int route_count_active(const ShardRoute *route, const Members *members);
/* The primary, if it is active and its node still runs the session that has the term. */
const Copy *route_active_primary(const ShardRoute *route, const Members *members);

/* `HOST:PORT` of its transport, or of its HTTP server if it has none; and the host alone. */
Str member_address(const Member *member);
Str member_host(const Member *member);

Str member_encode(const Member *member, Arena *arena);

/* A copy of `base` (NULL for none), to be altered before it is shared. */
Members *members_copy(const Members *base);
/* Enters the member that `value` describes, or removes it if the `ptr` of that is NULL. */
bool members_put(Members *members, Str id, Str value, int64_t revision, Error *err);
Members *members_retain(const Members *members);
void members_release(Members *members);
