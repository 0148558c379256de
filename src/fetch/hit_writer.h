/* Turns ranked hits into JSON, one at a time, so that no reply has to be held whole. */
#pragma once
#include "collect/hit.h"
#include "fetch/source_filter.h"

typedef struct FetchOptions {
    SourceFilter source;
    bool hide_metadata; /* `stored_fields: _none_` */
    bool version;
    bool seq_no;
    bool sort_values;
} FetchOptions;

/* Serves one thread, for any shards. */
typedef struct HitWriter HitWriter;

HitWriter *hit_writer_create(const FetchOptions *options, Arena *arena);
/* After a failure, `out` holds part of the hit. */
bool hit_write(HitWriter *writer, const ShardContext *shard, const SortPlan *sort, const Hit *hit,
               JsonWriter *out, Error *err);
