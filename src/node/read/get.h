/* Reading documents by id, from any index. */
#pragma once
#include "node/index/index.h"
#include "shard/get.h"

typedef struct GetRequest {
    Str index, id, routing;
    unsigned flags; /* GetFlags. */
    Str preference; /* With one, or without GET_REALTIME, any copy in sync may answer. */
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
/* Whether documents may be on other nodes. Only then may it read ahead. */
bool getter_spans_nodes(const Getter *getter);
/* Fetches from other nodes, with one call for each, what the next calls of getter_read will ask
 * for, in this order. Replies are bounded in bytes: it returns how many of the requests it has
 * covered, at least one. */
size_t getter_read_ahead(Getter *getter, const GetRequest *requests, size_t count);
/* Of the index that was read last. Valid as long as the document is. */
const Mapping *getter_mapping(const Getter *getter);
