/* Writes to an index with a routing field. There an id names one document in the whole index, so a
 * write looks for it on every shard, while its bulk holds a claim on the id. A document never
 * moves: no crash could leave exactly one copy of a move between two logs. */
#pragma once
#include "base/map.h"
#include "node/write/bulk.h"
#include "shard/get.h"

/* For one index in one round of a bulk. */
typedef struct FieldRouter {
    Index *index;
    const IndexMeta *meta;
    Arena *arena, *writing;
    /* Private. */
    Arena *scratch;
    DocReader *reader;
    StrMap earlier; /* By id: the last item. */
} FieldRouter;

/* Sets the item's routing and `shard`. That is -1 for an item that must wait for the next round, in
 * which the earlier writes to its id are durable. */
bool field_router_place(FieldRouter *router, BulkItem *item, int *shard, Error *err);

/* Refuses a parsed document whose field disagrees with the routing that it was placed by. */
bool field_routing_check(const IndexMeta *meta, const Document *document, Arena *arena, Error *err);
