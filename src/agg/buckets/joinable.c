#include "agg/buckets/joinable.h"
#include <endian.h>

bool values_share_rows(ColumnValues values)
{
    bool shares = false;
    for (uint32_t i = 1; values.rows && i < values.count; i++)
        shares |= values.rows[i] == values.rows[i - 1];
    return shares;
}

static bool find_later(JoinableCollector *collector, LaterBucket wanted, uint32_t *bucket,
                       Error *err)
{
    Arena *arena = collector->table.base.arena;
    Str name = {(const char *)&wanted, offsetof(LaterBucket, bucket)};
    LaterBucket *later = str_map_get(&collector->later, name);
    if (!later) {
        later = agg_raw_array(arena, LaterBucket, 1, err);
        if (!later || !bucket_table_add_unkeyed(&collector->table, &wanted.bucket, err))
            return false;
        *later = wanted;
        str_map_put(arena, &collector->later, (Str){(const char *)later, name.len}, later);
    }
    *bucket = later->bucket;
    return true;
}

bool joinable_collect(JoinableCollector *collector, const AggBatch *batch, ColumnValues keys,
                      KeyRange bounds, Error *err)
{
    BucketTable *table = &collector->table;
    if (!values_share_rows(keys))
        return bucket_table_collect_keys(table, batch, keys, bounds, err);
    Arena *arena = table->base.arena;
    if (!agg_reserve(arena, &collector->rows, (size_t)keys.count + WINDOW_DOCS, err) ||
        !agg_reserve(arena, &collector->buckets, keys.count, err) ||
        !agg_reserve(arena, &collector->keys, WINDOW_DOCS, err))
        return false;
    uint32_t *first_rows = collector->rows.items, *later_rows = first_rows + WINDOW_DOCS;
    uint32_t firsts = 0, laters = 0;
    for (uint32_t i = 0; i < keys.count; i++) {
        if (i == 0 || keys.rows[i] != keys.rows[i - 1]) {
            first_rows[firsts] = keys.rows[i];
            collector->keys.items[firsts++] = keys.keys[i];
        } else if (keys.keys[i] != keys.keys[i - 1]) {
            LaterBucket later = {batch->first_owner + agg_batch_owner(batch, keys.rows, i),
                                 keys.keys[i], keys.keys[i - 1], 0};
            later_rows[laters] = keys.rows[i];
            if (!find_later(collector, later, &collector->buckets.items[laters++], err))
                return false;
        }
    }
    return bucket_table_collect_keys(table, batch,
                                     (ColumnValues){firsts, first_rows, {collector->keys.items}},
                                     bounds, err) &&
           bucket_table_collect_buckets(table, batch, later_rows, collector->buckets.items, laters,
                                        err);
}

static bool order_by_owner(JoinableCollector *collector, Error *err)
{
    size_t len = collector->later.len;
    if (collector->by_owner.len == len)
        return true;
    if (!agg_reserve(collector->table.base.arena, &collector->by_owner, 2 * len, err))
        return false;
    KeyedItem *places = collector->by_owner.items;
    for (size_t i = 0; i < len; i++)
        places[i] = (KeyedItem){((const LaterBucket *)collector->later.items[i].value)->owner, i};
    sort_keyed_items(places, len, 0, places + len);
    collector->by_owner.len = len;
    return true;
}

static bool sort_parts(KeyedItem *parts, size_t len, Arena *arena, Error *err)
{
    size_t ordered = 1;
    while (ordered < len && parts[ordered - 1].key <= parts[ordered].key)
        ordered++;
    if (ordered >= len)
        return true;
    KeyedItem *scratch = agg_raw_array(arena, KeyedItem, len, err);
    if (scratch)
        sort_keyed_items(parts, len, 0, scratch);
    return scratch != NULL;
}

bool joinable_of_slots(Joinable *joinable, const Agg *agg, AggFinish *finish, AggSlots slots,
                       Error *err)
{
    *joinable = (Joinable){0};
    const KeyCounts *firsts = &joinable->firsts;
    VEC(KeyedItem) parts = {0};
    if (!key_counts_of_slots(&joinable->firsts, agg, finish, slots, SIZE_MAX, err) ||
        !agg_reserve(finish->arena, &parts, firsts->len, err))
        return false;
    for (size_t i = 0; i < firsts->len; i++) {
        if (firsts->counts[i] > 0)
            parts.items[parts.len++] = (KeyedItem){key_counts_key(firsts, i), i};
    }
    VEC_FOR_EACH(slot, &slots) {
        JoinableCollector *collector = agg_slot_collector(finish, agg, *slot);
        if (!order_by_owner(collector, err))
            return false;
        const KeyedItem *places = collector->by_owner.items;
        size_t len = collector->by_owner.len;
        for (size_t at = sorted_items_below(places, len, slot->owner);
             at < len && places[at].key == slot->owner; at++) {
            const LaterBucket *later = collector->later.items[places[at].item].value;
            if (!agg_reserve(finish->arena, &parts, parts.len + 1, err) ||
                !agg_reserve(finish->arena, &joinable->later, joinable->later.len + 1, err))
                return false;
            parts.items[parts.len++] = (KeyedItem){later->key, firsts->len + joinable->later.len};
            joinable->later.items[joinable->later.len++] =
                (LaterPart){later->previous,
                            collector->table.counts.items[later->bucket],
                            {slot->run, later->bucket}};
        }
    }
    joinable->parts = parts.items;
    joinable->len = parts.len;
    return sort_parts(parts.items, parts.len, finish->arena, err);
}

/* The terms compare as their keys do. */
static Str term_of_previous(int64_t key, Arena *arena)
{
    uint64_t bytes = htobe64((uint64_t)key ^ (UINT64_C(1) << 63));
    return arena_copy_str(arena, (Str){(const char *)&bytes, sizeof bytes});
}

static int64_t previous_of(Str term)
{
    uint64_t bytes;
    memcpy(&bytes, term.ptr, sizeof bytes);
    return (int64_t)(be64toh(bytes) ^ (UINT64_C(1) << 63));
}

typedef struct ListMaker {
    const Joinable *joinable;
    const Agg *agg;
    AggFinish *finish;
    VEC(Bucket) buckets;
    VEC(AggSlot) slots;
    VEC(KeyedItem) later; /* Of one key, by `previous`. */
} ListMaker;

static bool add_bucket(ListMaker *maker, Bucket bucket, const KeyedItem *parts, size_t len,
                       Error *err)
{
    const Joinable *joinable = maker->joinable;
    Arena *arena = maker->finish->arena;
    maker->slots.len = 0;
    for (const KeyedItem *part = parts; part < parts + len; part++) {
        bucket.doc_count += joinable_count(joinable, *part);
        if (maker->agg->children.len == 0)
            continue;
        AggSlots slots =
            part->item < joinable->firsts.len
                ? key_counts_slots(&joinable->firsts, part->item)
                : (AggSlots){&joinable->later.items[part->item - joinable->firsts.len].slot, 1};
        if (!agg_reserve(arena, &maker->slots, maker->slots.len + slots.len, err))
            return false;
        VEC_FOR_EACH(slot, &slots)
            maker->slots.items[maker->slots.len++] = *slot;
    }
    if (!agg_reserve(arena, &maker->buckets, maker->buckets.len + 1, err) ||
        !agg_finish_list(maker->finish, maker->agg->children,
                         (AggSlots){maker->slots.items, maker->slots.len}, &bucket.children, err))
        return false;
    maker->buckets.items[maker->buckets.len++] = bucket;
    return true;
}

static size_t run_length(const KeyedItem *parts, size_t len)
{
    size_t run = 1;
    while (run < len && parts[run].key == parts[0].key)
        run++;
    return run;
}

/* For the parts of one key, which it rearranges. */
static bool add_buckets(ListMaker *maker, KeyedItem *parts, size_t len, Error *err)
{
    const Joinable *joinable = maker->joinable;
    Arena *arena = maker->finish->arena;
    int64_t key = parts[0].key;
    size_t firsts = 0, laters = 0;
    if (joinable->later.len > 0 && !agg_reserve(arena, &maker->later, len, err))
        return false;
    KeyedItem *later = maker->later.items;
    for (size_t i = 0; i < len; i++) {
        if (parts[i].item < joinable->firsts.len) {
            parts[firsts++] = parts[i];
            continue;
        }
        int64_t previous = joinable->later.items[parts[i].item - joinable->firsts.len].previous;
        if (previous < key)
            later[laters++] = (KeyedItem){previous, parts[i].item};
    }
    if ((firsts > 0 && !add_bucket(maker, (Bucket){.key = key}, parts, firsts, err)) ||
        !sort_parts(later, laters, arena, err))
        return false;
    for (size_t at = 0, run; at < laters; at += run) {
        run = run_length(later + at, laters - at);
        Bucket bucket = {.key = key, .term = term_of_previous(later[at].key, arena)};
        if (!add_bucket(maker, bucket, later + at, run, err))
            return false;
    }
    return true;
}

BucketList *joinable_list(Joinable *joinable, const Agg *agg, AggFinish *finish, Error *err)
{
    ListMaker maker = {.joinable = joinable, .agg = agg, .finish = finish};
    BucketList *list = bucket_list_create(agg, finish, 0, 0, err);
    if (!list || !sort_parts(joinable->parts, joinable->len, finish->arena, err))
        return NULL;
    for (size_t at = 0, run; at < joinable->len; at += run) {
        run = run_length(joinable->parts + at, joinable->len - at);
        if (!add_buckets(&maker, joinable->parts + at, run, err))
            return NULL;
    }
    list->items = maker.buckets.items;
    list->len = maker.buckets.len;
    return list;
}

bool joinable_take(const Agg *agg, const BucketList *list, size_t *at, int64_t last, Arena *arena,
                   Bucket *joined, Error *err)
{
    VEC(void **) children = {0};
    *joined = (Bucket){0};
    for (size_t first = *at; *at < list->len && list->items[*at].key <= last; ++*at) {
        const Bucket *bucket = &list->items[*at];
        if (bucket->term.len > 0 && previous_of(bucket->term) >= list->items[first].key)
            continue;
        joined->doc_count += bucket->doc_count;
        vec_push(arena, &children, bucket->children);
    }
    return agg_merge_lists(agg->children, children.items, children.len, arena, &joined->children,
                           err);
}

static bool is_previous_or_none(UNUSED const Agg *agg, Str term)
{
    return term.len == 0 || term.len == sizeof(uint64_t);
}

void joinable_transfer(const Agg *agg, BucketList *list, Transfer *t)
{
    bucket_list_transfer(
        agg, list, (BucketRules){.range = KEY_RANGE_ALL, .accepts_term = is_previous_or_none}, t);
}
