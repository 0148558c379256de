/* From records to the descriptions of callers: see security/caller.h. */
#pragma once
#include "security/caller.h"
#include "json/writer.h"

/* The descriptors of a user's roles, by name. A role that does not exist grants nothing. */
void identity_write_roles(const ClusterState *state, const Json *user, JsonWriter *out);
/* These have one reference. NULL on failure. */
Caller *identity_of_user(const ClusterState *state, Str name, Error *err);
/* A key allows what its descriptors do, and its owner's roles did when it was last saved, and they
 * do now. A cross-cluster key allows just what it names. */
Caller *identity_of_key(const ClusterState *state, Str id, Error *err);

/* Empty for a NULL caller; the id also for one that used no key. */
Str identity_username(const Caller *caller);
Str identity_key_id(const Caller *caller);
