/* Writes to an index with a routing field. There an id names one document in the whole index, so a
 * write looks for it on every shard. A node that is alone holds a claim on the id meanwhile; for a
 * cluster see look.h. A document never moves: no crash could leave exactly one copy of a move
 * between two logs. */
#pragma once
#include "node/write/plan.h"

/* Sets the routing and the shard of an item whose id was generated, and so needs no looking for. */
bool field_route_new(Works *works, BulkItem *item, Arena *scratch, Error *err);

typedef struct FieldRouter FieldRouter;

typedef struct FieldRound {
    Arena *arena;
    VEC(FieldRouter *) routers; /* One for each index. */
} FieldRound;

/* Gives the other pending items their routing and shard for one round, before the plan holds any
 * primary. One that gets none must wait until the earlier writes to its id are durable. */
FieldRound field_round_begin(Plan *plan, Bulk *bulk);
/* Takes them back. */
void field_round_end(FieldRound *round);

/* Refuses a parsed document whose field disagrees with the routing that it was placed by. */
bool field_routing_check(const IndexMeta *meta, const Document *document, Arena *arena, Error *err);
