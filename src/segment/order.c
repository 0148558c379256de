#include "segment/order.h"

enum { DESCENDING = 1, BY_MAX = 2, MISSING_FIRST = 4 };

static unsigned flags_of(const OrderKey *key)
{
    return key->descending * DESCENDING | key->by_max * BY_MAX | key->missing_first * MISSING_FIRST;
}

bool order_keys_equal(const OrderKey *a, const OrderKey *b)
{
    return flags_of(a) == flags_of(b) && str_equals(a->field, b->field);
}

bool segment_orders_equal(SegmentOrder a, SegmentOrder b)
{
    bool equal = a.len == b.len;
    for (size_t i = 0; equal && i < a.len; i++)
        equal = order_keys_equal(&a.items[i], &b.items[i]);
    return equal;
}

SegmentOrder segment_order_copy(SegmentOrder order, Arena *arena)
{
    OrderKey *keys = arena_array(arena, OrderKey, order.len + 1);
    for (size_t i = 0; i < order.len; i++) {
        keys[i] = order.items[i];
        keys[i].field = arena_copy_str(arena, keys[i].field);
    }
    return (SegmentOrder){keys, order.len};
}

void segment_order_encode(SegmentOrder order, Buf *out)
{
    wire_put_varint(out, order.len);
    for (size_t i = 0; i < order.len; i++) {
        wire_put_str(out, order.items[i].field);
        wire_put_varint(out, flags_of(&order.items[i]));
    }
}

bool segment_order_decode(WireReader *in, Arena *arena, SegmentOrder *order)
{
    uint64_t count = wire_get_varint(in);
    if (count > ORDER_MAX_KEYS)
        return false;
    OrderKey *keys = count ? arena_array(arena, OrderKey, count) : NULL;
    for (size_t i = 0; i < count; i++) {
        Str field = wire_get_str(in);
        uint64_t flags = wire_get_varint(in);
        keys[i] = (OrderKey){field, flags & DESCENDING, flags & BY_MAX, flags & MISSING_FIRST};
    }
    *order = (SegmentOrder){keys, count};
    return !in->failed;
}

void order_rank_values(const OrderKey *key, const uint32_t *docs, const int64_t *keys, size_t count,
                       int64_t *ranks)
{
    int64_t flip = -(int64_t)key->descending;
    if (key->by_max)
        for (size_t i = 0; i < count; i++)
            ranks[docs[i]] = keys[i] ^ flip;
    else
        for (size_t i = count; i-- > 0;)
            ranks[docs[i]] = keys[i] ^ flip;
}
