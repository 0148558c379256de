/* Making, changing and ending API keys. One that has ended is listed for a week more. */
#pragma once
#include "node/login/records.h"
#include "security/authorization_header.h"

bool api_key_is_cross_cluster(const Json *key);
bool api_key_has_expired(const Json *key);
/* Neither expired nor invalidated. */
bool api_key_is_active(const Json *key);

/* What is absent is NULL or 0, and an update leaves it as it is. */
typedef struct KeyDraft {
    Str owner, name;
    bool is_cross_cluster;
    int64_t expiration_millis;
    const Json *metadata, *role_descriptors, *access; /* Checked already. */
} KeyDraft;

bool api_key_create(Node *node, const KeyDraft *draft, Arena *arena, Login *made, Error *err);
/* Also takes the owner's present roles as its limit. */
bool api_key_update(Node *node, Str id, const KeyDraft *draft, bool *has_changed, Error *err);

/* A key must fit each part that is not empty. */
typedef struct KeyFilter {
    StrList ids;
    Str name; /* May end with `*`. */
    Str owner, realm;
    bool only_active, no_cross_cluster;
} KeyFilter;

typedef VEC(const Definition *) KeyList;

KeyList api_keys_find(const ClusterState *state, const KeyFilter *filter, Arena *arena);
/* `found` are those that fitted, as they were before. They live as long as `arena`. */
bool api_keys_invalidate(Change *change, const KeyFilter *filter, Arena *arena, KeyList *found,
                         Error *err);
