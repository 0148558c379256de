/* Documents that a query needs before it can be bound. A query registers them while it is parsed;
 * whoever runs the request takes them and has them fetched (node/search/lookups.h), once. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "query/context.h"

typedef struct Lookup {
    Str index; /* Empty for each index that is searched. */
    Str id, routing;
    /* The parsed source by the name of its index; NULL if there is no such document. */
    StrMap sources;
} Lookup;

typedef VEC(Lookup *) LookupList;

/* `arena` is the one that the query is parsed into. Refuses too many. */
const Lookup *lookup_register(Arena *arena, Str index, Str id, Str routing, Error *err);
/* All that were registered in `arena` since the last call, wherever their queries stand. */
LookupList lookups_take(Arena *arena);

/* For binding. `source` is NULL if the document does not exist. Refuses a look-up that was not
 * fetched, such as one in a stored filter. */
bool lookup_source(const Lookup *lookup, const ShardContext *shard, const Json **source,
                   Error *err);

/* The scalars at a dotted path of `source` (which may be NULL), through any arrays and without
 * nulls, as one array. */
const Json *lookup_values(const Json *source, Str path, Arena *arena);
