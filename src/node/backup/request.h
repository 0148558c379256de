/* The bodies of requests to take and to restore a snapshot. The results point into the body. */
#pragma once
#include "cluster/definition.h"
#include "cluster/resolve.h"

typedef struct BackupRequest {
    StrList indices;
    IndicesOptions options;
    bool global_state, partial;

    /* Only to take one. */
    const Json *metadata;

    /* Only to restore one. */
    bool aliases;
    Str rename_pattern, rename_replacement; /* With a NULL `ptr` if absent. */
    Settings index_settings;
    StrList ignored_settings;
} BackupRequest;

/* `body` may be NULL. */
bool backup_request_read(const Json *body, bool restores, Arena *arena, BackupRequest *request,
                         Error *err);

/* Whether one of names_select's patterns is a plain name, which must then exist. */
static inline bool pattern_is_name(Str pattern)
{
    return str_find(pattern, '*') == STR_NOT_FOUND && !str_is(pattern, "_all") &&
           !str_starts_with(pattern, STR("-"));
}

typedef struct GlobalKind {
    DefinitionKind kind;
    bool is_merged; /* Otherwise a restore removes those that the snapshot lacks. */
} GlobalKind;

typedef struct GlobalKinds {
    const GlobalKind *items;
    size_t len;
} GlobalKinds;

/* What `include_global_state` stands for. None holds a secret. */
extern const GlobalKinds global_kinds;
