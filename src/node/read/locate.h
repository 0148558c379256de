/* The shard that a request for one document goes to. */
#pragma once
#include "cluster/index_meta.h"

/* Refuses an empty `routing` where the mapping requires one. */
bool locate_document(const IndexMeta *meta, Str id, Str routing, int *shard, Error *err);
