/* What the fields of several indices can do, merged by name and type. */
#pragma once
#include "node/index/indices.h"
#include "node/search/written_query.h"
#include "node/transport/transport.h"

typedef enum FieldCapsFilter {
    CAPS_ONLY_METADATA = 1,
    CAPS_NO_METADATA = 2,
    CAPS_NO_OBJECTS = 4,
    CAPS_NO_NESTED = 8,
    CAPS_NO_MULTI_FIELDS = 16,
} FieldCapsFilter;

typedef struct FieldCapsRequest {
    StrList fields;
    StrList types;    /* None for any. */
    unsigned filters; /* FieldCapsFilter bits. */
    bool include_unmapped, include_empty;
    const WrittenQuery
        *index_filter; /* Leaves out indices in which it cannot match. May be NULL. */
} FieldCapsRequest;

/* `expressions` may name other clusters. */
bool field_caps_write(Node *node, const FieldCapsRequest *request, StrList expressions,
                      IndicesOptions options, Task *task, JsonWriter *out, Error *err);

/* A question to shards, and one to a whole cluster. */
extern const PeerAction field_caps_action, cluster_field_caps_action;
