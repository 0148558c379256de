/* Whom a task works for, and the one decision of what they may do. A NULL caller is the server
 * itself, or anyone where there is no login, and may do everything. */
#pragma once
#include "cluster/state.h"
#include "security/privilege.h"

/* Immutable, shared by reference count, and whole: it needs no look-up on any node. */
typedef struct Caller Caller;

/* `description` is a JSON object, which is copied:
 *
 *   user     {username, full_name, email, metadata, roles: [name]}
 *   api_key  {id, name, type}, if one was used
 *   grants   [{role name: descriptor}]: in each of these sets, some role must allow a request.
 *            A null opens a layer of sets that a less trusted party wrote
 *   owner    in place of the user or the key, for one who asks from another cluster
 *
 * The result has one reference. NULL on failure. */
Caller *caller_create(Str description, Error *err);
/* One who may do everything to a concrete index, and nothing else. It goes with `arena`. */
const Caller *caller_confined_to(Str index, Str username, Arena *arena, Error *err);
const Json *caller_description(const Caller *caller);
/* Another reference, which goes with `arena`. NULL for NULL. */
const Caller *caller_hold(const Caller *caller, Arena *arena);
Caller *caller_retain(const Caller *caller);
void caller_release(Caller *caller);
/* The same for a user's every login, but each API key has its own. Empty for NULL. */
Str caller_owner(const Caller *caller);
Str caller_username(const Caller *caller);

/* Refuses a role's descriptor that is malformed, or names what is not supported. */
bool role_check(const Json *descriptor, Arena *scratch, Error *err);

/* These fail with ERR_FORBIDDEN, which names the user and the privileges that would do. `err`
 * may be NULL. */
/* For a need on indices: whether the caller has it on any name at all. */
bool authorize_cluster(const Caller *caller, Need need, Error *err);
/* `name` is an index, an alias or a data stream, which need not exist. */
bool authorize_index(const Caller *caller, const ClusterState *state, Need need, Str name,
                     Error *err);
/* A concrete index, by any of its names. */
bool authorize_reading(const Caller *caller, const ClusterState *state, Str index, Error *err);
/* Refuses one who may read less than `before`, which is the same owner at an earlier time. */
bool authorize_as_before(const Caller *caller, const Caller *before, Error *err);

/* One role entry's limits on reading an index. Each is NULL for none. */
typedef struct ReadGrant {
    const Json *query;          /* As written: an object, or a string that holds one. */
    const Json *field_security; /* {grant, except} */
    /* Of the alias by which the entry reaches the index. A document must match it beside `query`;
     * if the entry has none, the filter stands there instead. */
    const Json *alias_filter;
    /* Of its set. Its query must be shown only what the earlier layers show, or its matches would
     * tell the rest. */
    unsigned layer;
} ReadGrant;

typedef VEC(ReadGrant) ReadGrants;
typedef VEC(ReadGrants) ReadLimits;

/* What the caller sees of a concrete index is the intersection of these, and each is the union of
 * its grants. None if they see everything, or no entry shows them anything. */
ReadLimits caller_read_limits(const Caller *caller, const ClusterState *state, Str index,
                              Arena *arena);
