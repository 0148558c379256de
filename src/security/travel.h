/* A caller on the way to another node or cluster. What travels is its description. */
#pragma once
#include "base/buf.h"
#include "security/caller.h"

/* Appends the description that the remote cluster `alias` is sent: the user, and as their
 * `indices` the entries of `remote_indices` for that alias. */
void caller_describe_for_remote(const Caller *caller, Str alias, Buf *out);

/* The callers that arrived lately, compiled. Safe from any thread. */
typedef struct Arrivals Arrivals;

Arrivals *arrivals_create(Arena *arena);
/* `caller` is held by `arena`, and is NULL for an empty description. */
bool arrivals_from_peer(Arrivals *arrivals, Str description, Arena *arena, const Caller **caller,
                        Error *err);
/* One who may do only what both the cross-cluster `key` and the untrusted `description` allow.
 * Either may be absent. */
bool arrivals_from_remote(Arrivals *arrivals, const Caller *key, Str description, Arena *arena,
                          const Caller **caller, Error *err);
