/* Tells new ids from known ones, many at a time, which is several times faster than gets. */
#pragma once
#include "shard/shard.h"

/* Sets known[i] unless a real-time get of ids[i] would find neither a document nor a deletion on
 * each of the shards. A shard that has failed knows every id, so that a get reports it. */
void shards_sift_ids(Shard *const *shards, size_t shard_count, const Str *ids, size_t count,
                     bool *known);
