/* Users, roles and API keys as the cluster keeps them. Each is a definition:
 *
 *   user/NAME   {roles, full_name, email, metadata, enabled, password_hash}
 *   role/NAME   its descriptor
 *   api_key/ID  {name, type, creation, expiration, invalidation, username, metadata,
 *                role_descriptors, limited_by, access, secret_hash} */
#pragma once
#include "node/change.h"
#include "json/compose.h"

#define ADMINISTRATOR "elastic"

/* NULL when there is none. */
const Json *login_record(const ClusterState *state, DefinitionKind kind, Str name);
/* A built-in role, or else a stored one. */
const Json *login_role(const ClusterState *state, Str name);
/* 0 for an absent member, or one of a NULL record. */
int64_t login_record_int(const Json *record, const char *key);

/* A key and `value`, or else the JSON text `fallback`. */
void login_put_or(JsonWriter *out, const char *key, const Json *value, Str fallback);
/* The text of `base`, which may be NULL, with the members that were written to `members` in place
 * of its own. Frees the writer. */
bool login_record_merge(const Json *base, JsonWriter *members, Arena *arena, Str *text, Error *err);
/* Stores a record, unless it or its kind would be too large. */
bool login_record_commit(Change *change, DefinitionKind kind, Str name, Str text, Error *err);
/* In as many commits as it takes. */
bool login_records_commit(Change *change, DefinitionEdits edits, Error *err);
/* Of a user or a role. */
bool login_check_name(const char *what, Str name, Error *err);
/* Absent, or an object with no reserved key. */
bool login_check_metadata(const Json *metadata, Error *err);
