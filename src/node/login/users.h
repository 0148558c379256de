/* Changing users and roles. Each change has reached the other nodes when it returns. */
#pragma once
#include "node/login/records.h"

typedef struct Realm {
    const char *name, *type;
} Realm;

/* What Elasticsearch would call the place where this user is kept. */
Realm user_realm(Str name);

typedef struct UserDraft {
    StrList roles;
    const Json *full_name, *email, *metadata; /* Each may be NULL. */
    bool is_enabled;
    Str password_hash; /* Empty to keep the present one. */
} UserDraft;

bool user_put(Node *node, Str name, const UserDraft *draft, bool *is_new, Error *err);
bool user_set_password(Node *node, Str name, Str hash, Error *err);
bool user_set_enabled(Node *node, Str name, bool is_enabled, Error *err);
/* Invalidates their API keys too, which a later user of that name must not inherit. */
bool user_delete(Node *node, Str name, bool *was_found, Error *err);
/* Makes the administrator, or enables them with a new password. */
bool user_commit_administrator(Change *change, Str hash, Error *err);

/* A NULL `descriptor` deletes the role. */
bool role_put(Node *node, Str name, const Json *descriptor, bool *existed, Error *err);
