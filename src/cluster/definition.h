/* A named piece of JSON that the cluster keeps, such as a template or a stored script. The cluster
 * does not look inside: whoever commits one has checked it. Immutable, and shared by reference
 * count. */
#pragma once
#include "base/vec.h"
#include "json/json.h"
#include <stdatomic.h>

#define DEFINITION_KINDS(X)                                \
    X(DEFINITION_SCRIPT, "script")                         \
    X(DEFINITION_PIPELINE, "pipeline")                     \
    X(DEFINITION_DATA_STREAM, "data_stream")               \
    X(DEFINITION_POLICY, "ilm_policy")                     \
    X(DEFINITION_CONNECTOR, "connector")                   \
    X(DEFINITION_SYNC_JOB, "sync_job")                     \
    X(DEFINITION_CONNECTOR_SECRET, "connector_secret")     \
    X(DEFINITION_USER, "user")                             \
    X(DEFINITION_ROLE, "role")                             \
    X(DEFINITION_API_KEY, "api_key")                       \
    X(DEFINITION_AUTHORITY, "authority")                   \
    X(DEFINITION_REPOSITORY, "repository")                 \
    X(DEFINITION_SNAPSHOT_RUN, "snapshot_run")             \
    X(DEFINITION_SNAPSHOT_POLICY, "slm_policy")            \
    X(DEFINITION_TOMBSTONE, "tombstone")                   \
    X(DEFINITION_SETTINGS, "settings")                     \
    X(DEFINITION_LEGACY_TEMPLATE, "template")              \
    X(DEFINITION_COMPONENT_TEMPLATE, "component_template") \
    X(DEFINITION_INDEX_TEMPLATE, "index_template")

typedef enum DefinitionKind {
#define X(kind, prefix) kind,
    DEFINITION_KINDS(X)
#undef X
        DEFINITION_KIND_COUNT
} DefinitionKind;

typedef struct Definition {
    Str name;
    const Json *body;
    _Atomic uint32_t references;
    Arena *arena;
} Definition;

/* All of one kind, sorted by name. */
typedef struct Definitions {
    _Atomic uint32_t references;
    size_t len;
    Definition *items[];
} Definitions;

typedef struct DefinitionEdit {
    DefinitionKind kind;
    Str name;
    Str body; /* JSON. Its `ptr` is NULL for a removal. */
} DefinitionEdit;

typedef VEC(DefinitionEdit) DefinitionEdits;

/* A copy of `base` (NULL for none) after those of the edits that are of `kind`. */
Definitions *definitions_edited(const Definitions *base, DefinitionKind kind, DefinitionEdits edits,
                                Error *err);
/* The same for one edit, after which `name` stands for the JSON text `body`, or for nothing
 * if its `ptr` is NULL. */
Definitions *definitions_with(const Definitions *base, Str name, Str body, Error *err);
Definitions *definitions_retain(const Definitions *definitions);
void definitions_release(Definitions *definitions);
/* NULL when there is none. */
const Definition *definitions_find(const Definitions *definitions, Str name);
/* What its keys in the store begin with. */
const char *definition_kind_prefix(DefinitionKind kind);
