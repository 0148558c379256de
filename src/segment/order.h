/* The order in which a sorted index keeps the documents of each segment. Ties stay in the order of
 * their arrival. */
#pragma once
#include "base/arena.h"
#include "codec/wire.h"

typedef struct OrderKey {
    Str field;
    bool descending;
    bool by_max; /* Of a document's values; otherwise the least counts. */
    bool missing_first;
} OrderKey;

/* Without keys, documents are in the order of their arrival. */
typedef struct SegmentOrder {
    const OrderKey *items;
    size_t len;
} SegmentOrder;

enum { ORDER_MAX_KEYS = 64 };

bool order_keys_equal(const OrderKey *a, const OrderKey *b);
bool segment_orders_equal(SegmentOrder a, SegmentOrder b);
SegmentOrder segment_order_copy(SegmentOrder order, Arena *arena);
void segment_order_encode(SegmentOrder order, Buf *out);
/* The names point into the input. */
bool segment_order_decode(WireReader *in, Arena *arena, SegmentOrder *order);

/* Documents compare by a rank for each key, of which the lowest comes first. */
static inline int64_t order_missing_rank(const OrderKey *key)
{
    return key->missing_first ? INT64_MIN : INT64_MAX;
}

/* Sets ranks[doc] for the documents of some column values, which hold all of each document's. */
void order_rank_values(const OrderKey *key, const uint32_t *docs, const int64_t *keys, size_t count,
                       int64_t *ranks);
