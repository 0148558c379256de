/* Reading documents by id, from any index. */
#pragma once
#include "node/index.h"
#include "shard/get.h"

typedef struct GetRequest {
    Str index, id, routing;
    unsigned flags; /* GetFlags. */
    bool refresh;
    bool has_version; /* Any other version is then a conflict. */
    int64_t version;
} GetRequest;

/* Serves one thread, and goes with the arena. */
typedef struct Getter Getter;

Getter *getter_create(Node *node, Arena *arena);
/* Replaces an alias in `request` by its index and routing. Those and `doc` are valid until the
 * getter's next use. */
bool getter_read(Getter *getter, GetRequest *request, StoredDoc *doc, Error *err);
/* Of the index that was read last. Valid as long as the document is. */
const Mapping *getter_mapping(const Getter *getter);
