/* The collector of every bucket aggregation: it gives each pair of an owner and a key a bucket,
 * counts its documents, and passes them on to the children.
 *
 * While the segment's keys are few for its documents, an owner gets a wide page of buckets for them
 * all, and finding a bucket is an addition. Otherwise pairs get their buckets one by one, through a
 * hash table. A pair may end up with several buckets; finishing joins them (counts.h). */
#pragma once
#include "agg/agg.h"
#include "codec/sort.h"

/* Some buckets of one owner: consecutive ones for consecutive keys, or listed ones. */
typedef struct BucketPage {
    int64_t first_key; /* Unless listed. */
    uint32_t first;    /* Its first bucket, or its first place in the table's `listed`. */
    uint32_t len;
    uint32_t owner;
    uint32_t segment; /* In which it was made. */
    bool is_listed;
} BucketPage;

/* A listed bucket is a KeyedItem, so that it sorts by owner. */
static inline KeyedItem listed_bucket(uint32_t owner, uint32_t bucket, int64_t key)
{
    return (KeyedItem){(int64_t)((uint64_t)owner << 32 | bucket), (uint64_t)key};
}

static inline uint32_t listed_owner(KeyedItem listed)
{
    return (uint32_t)((uint64_t)listed.key >> 32);
}

typedef struct BucketSlot BucketSlot;
typedef struct BucketScratch BucketScratch;

typedef struct BucketTable {
    Collector base;
    VEC(uint32_t) counts; /* Documents by bucket. */
    VEC(BucketPage) pages;
    VEC(KeyedItem) listed;
    size_t listed_in_pages;
    uint32_t segment;
    bool only_counts; /* The children get their documents later; see agg/replay. */

    int64_t wide_first_key;
    uint32_t wide_len;        /* 0 when the keys span too much. */
    VEC(uint32_t) wide_pages; /* By owner: the page's first bucket plus one. */
    size_t wide_owners_from;  /* Those before this and from wide_pages.len on have none. */
    uint64_t wide_spent;      /* Buckets, in this segment. */

    BucketSlot *slots;
    Arena *slot_arena;
    unsigned slot_bits;
    size_t slots_used;

    VEC(uint32_t) buckets; /* Of the batch's values. */
    VEC(uint32_t) narrow_keys;
    VEC(int64_t) wide_keys;
    BucketScratch *scratch;

    /* For finishing: owner o's pages are page_order[owner_starts[o] .. owner_starts[o + 1]). */
    uint32_t *owner_starts, *page_order;
    size_t owner_count;
} BucketTable;

/* `keys` bounds the segment's. Ordinals are `local`: they mean something else in each segment. */
bool bucket_table_enter(BucketTable *table, KeyRange keys, bool local, Error *err);
/* Puts all buckets so far into pages. */
bool bucket_table_seal(BucketTable *table, Error *err);

/* The bucket of a pair, which the caller must count a document in. */
bool bucket_table_find(BucketTable *table, uint32_t owner, int64_t key, uint32_t *bucket,
                       Error *err);

/* Below, `rows` is as in ColumnValues, and the keys of a row ascend. A row counts once for a key
 * that it repeats. */

/* Every row has this one key. */
bool bucket_table_collect_key(BucketTable *table, const AggBatch *batch, int64_t key, Error *err);

/* The keys are `base` plus an index, which is below `span`. */
typedef struct KeyIndexes {
    uint32_t count;
    const uint32_t *rows;
    const uint32_t *indexes;
    int64_t base;
    uint32_t span;
} KeyIndexes;

bool bucket_table_collect_indexes(BucketTable *table, const AggBatch *batch, KeyIndexes keys,
                                  Error *err);
/* `bounds` covers the keys. */
bool bucket_table_collect_keys(BucketTable *table, const AggBatch *batch, ColumnValues keys,
                               KeyRange bounds, Error *err);

/* A bucket that no page lists, so that the caller alone knows it. */
bool bucket_table_add_unkeyed(BucketTable *table, uint32_t *bucket, Error *err);
/* For values whose buckets are known. It overwrites `buckets`. */
bool bucket_table_collect_buckets(BucketTable *table, const AggBatch *batch, const uint32_t *rows,
                                  uint32_t *buckets, uint32_t count, Error *err);

/* The rows whose documents are in `docs` have this key. */
bool bucket_table_collect_subset(BucketTable *table, const AggBatch *batch, const WindowBits *docs,
                                 int64_t key, Error *err);
/* Counts documents for owner 0 without showing them to the children. */
bool bucket_table_add(BucketTable *table, int64_t key, uint32_t docs, Error *err);
