/* Buckets whose neighbours are joined at the very end, once every shard is known.
 *
 * A document must count once in a joined bucket, however many of its values fall there. So each
 * value but its first goes to a bucket of its own kind, which also names the value before it, and
 * which is left out if that one is in the same joined bucket. In a list, such a bucket has the
 * earlier key as its `term`. */
#pragma once
#include "agg/buckets/list.h"
#include "base/map.h"

/* The documents of an owner that have `key` directly after `previous`. */
typedef struct LaterBucket {
    int64_t owner, key, previous;
    uint32_t bucket;
} LaterBucket;

/* The first member of a collector. */
typedef struct JoinableCollector {
    BucketTable table;
    StrMap later;            /* By the first three members of its LaterBuckets. */
    VEC(KeyedItem) by_owner; /* Places in `later`, for finishing. */
    VEC(uint32_t) rows, buckets;
    VEC(int64_t) keys;
} JoinableCollector;

/* Whether some row has several. */
bool values_share_rows(ColumnValues values);
/* As bucket_table_collect_keys. */
bool joinable_collect(JoinableCollector *collector, const AggBatch *batch, ColumnValues keys,
                      KeyRange bounds, Error *err);

typedef struct LaterPart {
    int64_t previous;
    uint32_t doc_count;
    AggSlot slot;
} LaterPart;

/* What some owners have collected. */
typedef struct Joinable {
    KeyCounts firsts;
    VEC(LaterPart) later;
    /* Ascending by key. An item is an index in `firsts`, or else goes on counting in `later`. */
    KeyedItem *parts;
    size_t len;
} Joinable;

bool joinable_of_slots(Joinable *joinable, const Agg *agg, AggFinish *finish, AggSlots slots,
                       Error *err);

static inline uint32_t joinable_count(const Joinable *joinable, KeyedItem part)
{
    return part.item < joinable->firsts.len
               ? joinable->firsts.counts[part.item]
               : joinable->later.items[part.item - joinable->firsts.len].doc_count;
}

/* Joins the parts whose keys are equal, once the caller has coarsened each key and `previous`. */
BucketList *joinable_list(Joinable *joinable, const Agg *agg, AggFinish *finish, Error *err);

/* Makes one of the list's buckets from `*at` on whose keys are at most `last`, and moves past them.
 * It may use up their children. */
bool joinable_take(const Agg *agg, const BucketList *list, size_t *at, int64_t last, Arena *arena,
                   Bucket *joined, Error *err);
/* Moves a list that joinable_list made to or from another node. */
void joinable_transfer(const Agg *agg, BucketList *list, Transfer *t);
