/* The result of every bucket aggregation. */
#pragma once
#include "agg/buckets/counts.h"

typedef struct Bucket {
    int64_t key;
    Str term; /* In place of the key, in a list of terms. See also joinable.h. */
    int64_t doc_count;
    /* Summed by a merge. */
    union {
        int64_t known_error; /* The part of the list's error from shards that did report it. */
        int64_t background_count;
    };
    void **children;
} Bucket;

typedef enum BucketKeys { BUCKET_KEYS_LONG, BUCKET_KEYS_REAL, BUCKET_KEYS_TERM } BucketKeys;

typedef struct BucketList {
    Bucket *items; /* Ascending by key. */
    size_t len;
    BucketKeys keys;
    uint32_t shards;
    /* Of the buckets that shards cut: their documents, and how many one of them may have had, or -1
     * if that is not known. */
    int64_t other_count;
    int64_t error;
} BucketList;

/* An empty list from one shard. `certain` of its buckets will be shown if its parents are, and
 * count against the limit now. */
BucketList *bucket_list_create(const Agg *agg, AggFinish *finish, size_t capacity, size_t certain,
                               Error *err);
/* Appends the bucket at `index`, finishing its children. */
bool bucket_list_add(BucketList *list, const Agg *agg, AggFinish *finish, const KeyCounts *counts,
                     size_t index, Error *err);
/* Joins the slots' pages. `lookups` is as for key_counts_join. */
bool key_counts_of_slots(KeyCounts *counts, const Agg *agg, AggFinish *finish, AggSlots slots,
                         size_t lookups, Error *err);
/* A list of all the slots' keys within `kept`. */
BucketList *bucket_list_of_slots(const Agg *agg, AggFinish *finish, AggSlots slots, KeyRange kept,
                                 Error *err);

/* An AggType.merge. Long keys become real ones if the lists differ. */
bool bucket_list_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err);

/* The keys that a type can merge and render. */
typedef struct BucketRules {
    bool has_value_keys; /* The field decides their kind. */
    BucketKeys keys;     /* Otherwise. */
    KeyRange range;
    bool (*accepts_term)(const Agg *agg, Str term); /* Optional. */
} BucketRules;

/* Moves the list, with its children, to or from another node. */
void bucket_list_transfer(const Agg *agg, BucketList *list, BucketRules rules, Transfer *t);
/* The same for a result that is only a list. */
void bucket_result_transfer(const Agg *agg, void **result, BucketRules rules, Transfer *t);
/* Each an AggType.transfer: for keys that are the field's values, and for keys that are only looked
 * up. */
void value_buckets_transfer(const Agg *agg, void **result, Transfer *t);
void placed_buckets_transfer(const Agg *agg, void **result, Transfer *t);

/* Puts buckets in order again, after their keys have changed. */
void bucket_list_sort(BucketList *list);

/* An empty bucket if `list`, which may be NULL, lacks the key. */
Bucket bucket_list_get(const BucketList *list, int64_t key);
/* Writes `doc_count` and the children. */
bool bucket_render_content(const Agg *agg, const Bucket *bucket, AggRender *render, Error *err);
/* Opens the object of a bucket whose key is text. */
void bucket_render_open(JsonWriter *out, Str key, bool keyed);
/* Counts the bucket against the limit, writes its content, and closes its object. */
bool bucket_render_close(const Agg *agg, const Bucket *bucket, AggRender *render, Error *err);
/* Writes the key `buckets` and opens its value, and closes it. */
void bucket_list_render_begin(JsonWriter *out, bool keyed);
void bucket_list_render_end(JsonWriter *out, bool keyed);
