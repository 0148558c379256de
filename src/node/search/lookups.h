/* Fetches the documents that a request's queries refer to, before the request goes to its shards.
 */
#pragma once
#include "node/search/snapshot.h"
#include "query/lookup.h"

/* Reads those that are not yet fetched from this cluster, in real time, as a get does. `snapshot`
 * names the indices that are searched, and `arena` must live as long as the queries. */
bool lookups_fetch(Node *node, const LookupList *lookups, const Snapshot *snapshot, Task *task,
                   Arena *arena, Error *err);
