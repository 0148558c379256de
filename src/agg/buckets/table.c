#include "agg/buckets/table.h"
#include "agg/tally.h"
#include "agg/values/weights.h"
#include "base/hash.h"

enum {
    WIDE_PAGE_MAX = 1 << 28,
    /* Wide pages may hold this many buckets for each document. Children make a bucket dearer. */
    SPARE_PER_DOC = 16,
    SPARE_PER_DOC_WITH_CHILDREN = 3,
    SPARE_ANYWAY = 64,
    FIRST_SLOT_BITS = 4,
    /* A child reads a document's values once for each of its rows in a batch. */
    REPEATS_MAX = 64,
};

struct BucketSlot {
    int64_t key;
    uint32_t owner;
    uint32_t bucket; /* Plus one; 0 in a free slot. */
};

struct BucketScratch {
    uint32_t tally[TALLY_MAX_SPAN];
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t indexes[WINDOW_DOCS];
    uint16_t subset_offsets[WINDOW_OFFSETS_MAX];
    uint32_t subset_owners[WINDOW_OFFSETS_MAX];
};

/* The buckets of a batch's values: `first` plus an index below `span`. */
typedef struct FoundBuckets {
    const uint32_t *indexes;
    uint32_t first, span;
} FoundBuckets;

static BucketScratch *scratch_of(BucketTable *table)
{
    if (!table->scratch)
        table->scratch = arena_alloc_raw(table->base.arena, sizeof *table->scratch);
    return table->scratch;
}

static bool add_page(BucketTable *table, BucketPage page, Error *err)
{
    if (!agg_reserve(table->base.arena, &table->pages, table->pages.len + 1, err))
        return false;
    page.segment = table->segment;
    table->pages.items[table->pages.len++] = page;
    return true;
}

bool bucket_table_seal(BucketTable *table, Error *err)
{
    size_t start = table->listed_in_pages, end = table->listed.len, same = start;
    KeyedItem *listed = table->listed.items;
    while (same < end && listed_owner(listed[same]) == listed_owner(listed[start]))
        same++;
    if (same < end) {
        Arena *arena = arena_create_child(table->base.arena);
        KeyedItem *scratch = agg_raw_array(arena, KeyedItem, end - start, err);
        if (!scratch)
            return false;
        sort_keyed_items(listed + start, end - start, 32, scratch);
        arena_free(arena);
    }
    while (start < end) {
        BucketPage page = {
            .first = (uint32_t)start, .owner = listed_owner(listed[start]), .is_listed = true};
        for (; start < end && listed_owner(listed[start]) == page.owner; start++)
            page.len++;
        if (!add_page(table, page, err))
            return false;
    }
    table->listed_in_pages = end;
    return true;
}

bool bucket_table_enter(BucketTable *table, KeyRange keys, bool local, Error *err)
{
    if (!bucket_table_seal(table, err))
        return false;
    table->segment = table->base.run->segment_index;
    table->wide_spent = 0;
    if (local && table->slots_used > 0) {
        memset(table->slots, 0, sizeof *table->slots << table->slot_bits);
        table->slots_used = 0;
    }
    if (!local && keys.min >= table->wide_first_key &&
        (uint64_t)keys.max - (uint64_t)table->wide_first_key < table->wide_len)
        return true;
    for (size_t owner = table->wide_owners_from; owner < table->wide_pages.len; owner++)
        table->wide_pages.items[owner] = 0;
    table->wide_pages.len = 0;
    table->wide_owners_from = SIZE_MAX;
    uint64_t width = (uint64_t)keys.max - (uint64_t)keys.min;
    table->wide_first_key = keys.min;
    table->wide_len = keys.min <= keys.max && width < WIDE_PAGE_MAX ? (uint32_t)width + 1 : 0;
    return true;
}

static bool reserve_buckets(BucketTable *table, size_t extra, Error *err)
{
    if (table->counts.len + extra >= UINT32_MAX)
        return agg_check_bucket_count(INT64_MAX, table->base.run->plan->max_buckets, err);
    return agg_reserve(table->base.arena, &table->counts, table->counts.len + extra, err);
}

/* Sets `page` to the owner's wide page's first bucket plus one, or to 0 if it can have none. */
static bool find_wide_page(BucketTable *table, uint32_t owner, uint32_t *page, Error *err)
{
    *page = owner < table->wide_pages.len ? table->wide_pages.items[owner] : 0;
    if (*page || table->wide_len == 0)
        return true;
    uint64_t per_doc = table->base.agg->children.len ? SPARE_PER_DOC_WITH_CHILDREN : SPARE_PER_DOC;
    if (table->wide_spent + table->wide_len >
        per_doc * table->base.run->expected_docs + SPARE_ANYWAY)
        return true;
    BucketPage wide = {
        table->wide_first_key, (uint32_t)table->counts.len, table->wide_len, owner, 0, false};
    if (!agg_reserve(table->base.arena, &table->wide_pages, (size_t)owner + 1, err) ||
        !reserve_buckets(table, wide.len, err) || !add_page(table, wide, err))
        return false;
    *page = wide.first + 1;
    table->counts.len += wide.len;
    table->wide_spent += table->wide_len;
    table->wide_pages.items[owner] = *page;
    table->wide_pages.len = MAX(table->wide_pages.len, (size_t)owner + 1);
    table->wide_owners_from = MIN(table->wide_owners_from, owner);
    return true;
}

static size_t home_slot(unsigned slot_bits, uint64_t seed, uint32_t owner, int64_t key)
{
    return hash_mix(((uint64_t)key ^ seed) + owner * (seed | 1)) >> (64 - slot_bits);
}

static BucketSlot *find_slot(BucketSlot *slots, unsigned slot_bits, size_t at, uint32_t owner,
                             int64_t key)
{
    size_t mask = ((size_t)1 << slot_bits) - 1;
    while ((slots[at].key != key || slots[at].owner != owner) && slots[at].bucket)
        at = (at + 1) & mask;
    return &slots[at];
}

/* Leaves room for `extra` new pairs, with at least half of the slots free. */
static bool reserve_slots(BucketTable *table, size_t extra, Error *err)
{
    unsigned bits = MAX(table->slot_bits, (unsigned)FIRST_SLOT_BITS);
    while ((table->slots_used + extra) * 2 > (size_t)1 << bits)
        bits++;
    if (bits == table->slot_bits)
        return true;
    /* An arena of its own lets the outgrown slots go. */
    Arena *arena = arena_create_child(table->base.arena);
    BucketSlot *slots = agg_array(arena, BucketSlot, (size_t)1 << bits, err);
    if (!slots)
        return false;
    uint64_t seed = hash_table_seed();
    for (size_t i = 0; table->slots && i < (size_t)1 << table->slot_bits; i++) {
        BucketSlot old = table->slots[i];
        if (old.bucket)
            *find_slot(slots, bits, home_slot(bits, seed, old.owner, old.key), old.owner, old.key) =
                old;
    }
    if (table->slot_arena)
        arena_free(table->slot_arena);
    table->slot_arena = arena;
    table->slots = slots;
    table->slot_bits = bits;
    return true;
}

static bool hash_buckets(BucketTable *table, const AggBatch *batch, ColumnValues keys,
                         uint32_t *buckets, Error *err)
{
    enum { STEP = 256 };
    uint64_t seed = hash_table_seed();
    for (uint32_t start = 0; start < keys.count; start += STEP) {
        uint32_t len = MIN(keys.count - start, (uint32_t)STEP), owners[STEP];
        size_t homes[STEP];
        if (!reserve_slots(table, len, err) || !reserve_buckets(table, len, err) ||
            !agg_reserve(table->base.arena, &table->listed, table->listed.len + len, err))
            return false;
        for (uint32_t i = 0; i < len; i++) {
            owners[i] = batch->first_owner + agg_batch_owner(batch, keys.rows, start + i);
            homes[i] = home_slot(table->slot_bits, seed, owners[i], keys.keys[start + i]);
            __builtin_prefetch(&table->slots[homes[i]]);
        }
        for (uint32_t i = 0; i < len; i++) {
            int64_t key = keys.keys[start + i];
            BucketSlot *slot = find_slot(table->slots, table->slot_bits, homes[i], owners[i], key);
            if (!slot->bucket) {
                table->listed.items[table->listed.len++] =
                    listed_bucket(owners[i], (uint32_t)table->counts.len++, key);
                *slot = (BucketSlot){key, owners[i], (uint32_t)table->counts.len};
                table->slots_used++;
            }
            buckets[start + i] = slot->bucket - 1;
        }
    }
    return true;
}

bool bucket_table_find(BucketTable *table, uint32_t owner, int64_t key, uint32_t *bucket,
                       Error *err)
{
    uint32_t page = 0;
    uint64_t index = (uint64_t)key - (uint64_t)table->wide_first_key;
    if (index < table->wide_len && !find_wide_page(table, owner, &page, err))
        return false;
    *bucket = page - 1 + (uint32_t)index;
    return page || hash_buckets(table, &(AggBatch){.first_owner = owner},
                                (ColumnValues){.count = 1, .keys = &key}, bucket, err);
}

/* Makes `buckets` count from the least of them. */
SIMD_CLONES static FoundBuckets rebase(uint32_t *buckets, uint32_t count)
{
    uint32_t min = UINT32_MAX, max = 0;
    for (uint32_t i = 0; i < count; i++) {
        min = MIN(min, buckets[i]);
        max = MAX(max, buckets[i]);
    }
    for (uint32_t i = 0; i < count; i++)
        buckets[i] -= min;
    return (FoundBuckets){buckets, min, max - min + 1};
}

/* Counts one row for each bucket, and passes the rows on. */
static bool emit(BucketTable *table, DocBatch docs, FoundBuckets found, Error *err)
{
    AggBatch batch = {docs, found.first, found.span, found.span > 1 ? found.indexes : NULL, NULL};
    uint32_t *counts = table->counts.items + found.first;
    const uint32_t *weights = weights_of_window(table->base.run, docs.window);
    if (!batch.owners) {
        counts[0] += weights ? weights_total(table->base.run, &docs) : docs.count;
    } else if (weights) {
        for (uint32_t i = 0; i < docs.count; i++)
            counts[found.indexes[i]] += weights[docs.offsets[i]];
    } else if (tally_pays(docs.count, found.span)) {
        uint32_t *tally = scratch_of(table)->tally;
        tally_indexes(found.indexes, docs.count, found.span, tally);
        for (uint32_t i = 0; i < found.span; i++)
            counts[i] += tally[i];
        batch.owner_rows = tally;
    } else {
        for (uint32_t i = 0; i < docs.count; i++)
            counts[found.indexes[i]]++;
    }
    return table->only_counts ||
           agg_collect_list(table->base.run, table->base.agg->children, &batch, err);
}

/* For rows that have any number of values. */
static bool emit_values(BucketTable *table, const AggBatch *batch, const uint32_t *rows,
                        uint32_t count, FoundBuckets found, Error *err)
{
    if (!rows)
        return emit(table, batch->docs, found, err);
    BucketScratch *scratch = scratch_of(table);
    DocBatch docs = {.window = batch->docs.window, .offsets = scratch->offsets};
    const uint32_t *indexes = found.indexes;
    found.indexes = scratch->indexes;
    for (uint32_t i = 0; i < count;) {
        uint32_t len = 0;
        for (; i < count && len < WINDOW_DOCS; i++) {
            uint16_t offset = batch->docs.offsets[rows[i]];
            if (len >= REPEATS_MAX && scratch->offsets[len - REPEATS_MAX] == offset)
                break;
            scratch->offsets[len] = offset;
            scratch->indexes[len] = indexes[i];
            len += i == 0 || ((rows[i] ^ rows[i - 1]) | (indexes[i] ^ indexes[i - 1])) != 0;
        }
        docs.count = len;
        if (len > 0 && !emit(table, docs, found, err))
            return false;
    }
    return true;
}

bool bucket_table_add_unkeyed(BucketTable *table, uint32_t *bucket, Error *err)
{
    if (!reserve_buckets(table, 1, err))
        return false;
    *bucket = (uint32_t)table->counts.len++;
    return true;
}

bool bucket_table_collect_buckets(BucketTable *table, const AggBatch *batch, const uint32_t *rows,
                                  uint32_t *buckets, uint32_t count, Error *err)
{
    return emit_values(table, batch, rows, count, rebase(buckets, count), err);
}

static bool collect_hashed(BucketTable *table, const AggBatch *batch, ColumnValues keys, Error *err)
{
    if (!agg_reserve(table->base.arena, &table->buckets, keys.count, err) ||
        !hash_buckets(table, batch, keys, table->buckets.items, err))
        return false;
    return bucket_table_collect_buckets(table, batch, keys.rows, table->buckets.items, keys.count,
                                        err);
}

/* Leaves found->span at 0 if some owner can have no wide page. */
static bool find_wide_buckets(BucketTable *table, const AggBatch *batch, KeyIndexes keys,
                              FoundBuckets *found, Error *err)
{
    uint32_t page, shift = (uint32_t)(keys.base - table->wide_first_key) - 1;
    if (!batch->owners) {
        if (!find_wide_page(table, batch->first_owner, &page, err))
            return false;
        *found = (FoundBuckets){keys.indexes, page + shift, page ? keys.span : 0};
        return true;
    }
    Arena *arena = table->base.arena;
    if (!agg_reserve(arena, &table->buckets, keys.count, err) ||
        !agg_reserve(arena, &table->wide_pages, agg_batch_owner_end(batch), err))
        return false;
    const uint32_t *pages = table->wide_pages.items + batch->first_owner, *owners = batch->owners;
    uint32_t *buckets = table->buckets.items;
    for (uint32_t i = 0; i < keys.count; i++) {
        uint32_t owner = owners[keys.rows ? keys.rows[i] : i], start = pages[owner];
        if (UNLIKELY(!start)) {
            if (!find_wide_page(table, batch->first_owner + owner, &page, err))
                return false;
            if (!page)
                return true;
            start = page;
        }
        buckets[i] = start + shift + keys.indexes[i];
    }
    *found = rebase(buckets, keys.count);
    return true;
}

static bool fits_wide_pages(const BucketTable *table, int64_t base, uint64_t width)
{
    uint64_t first = (uint64_t)base - (uint64_t)table->wide_first_key;
    return first < table->wide_len && width < table->wide_len - first;
}

bool bucket_table_collect_indexes(BucketTable *table, const AggBatch *batch, KeyIndexes keys,
                                  Error *err)
{
    if (keys.count == 0)
        return true;
    FoundBuckets found = {0};
    if (fits_wide_pages(table, keys.base, keys.span - 1) &&
        !find_wide_buckets(table, batch, keys, &found, err))
        return false;
    if (found.span > 0)
        return emit_values(table, batch, keys.rows, keys.count, found, err);
    if (!agg_reserve(table->base.arena, &table->wide_keys, keys.count, err))
        return false;
    int64_t *wide = table->wide_keys.items;
    for (uint32_t i = 0; i < keys.count; i++)
        wide[i] = keys.base + keys.indexes[i];
    return collect_hashed(table, batch, (ColumnValues){keys.count, keys.rows, {wide}}, err);
}

SIMD_CLONES static void narrow_keys(const int64_t *keys, uint32_t count, int64_t base,
                                    uint32_t last, uint32_t *indexes)
{
    for (uint32_t i = 0; i < count; i++)
        indexes[i] = MIN((uint32_t)((uint64_t)keys[i] - (uint64_t)base), last);
}

bool bucket_table_collect_keys(BucketTable *table, const AggBatch *batch, ColumnValues keys,
                               KeyRange bounds, Error *err)
{
    uint64_t width = (uint64_t)bounds.max - (uint64_t)bounds.min;
    if (keys.count == 0)
        return true;
    if (!fits_wide_pages(table, bounds.min, width))
        return collect_hashed(table, batch, keys, err);
    if (!agg_reserve(table->base.arena, &table->narrow_keys, keys.count, err))
        return false;
    uint32_t *indexes = table->narrow_keys.items;
    narrow_keys(keys.keys, keys.count, bounds.min, (uint32_t)width, indexes);
    return bucket_table_collect_indexes(
        table, batch, (KeyIndexes){keys.count, keys.rows, indexes, bounds.min, (uint32_t)width + 1},
        err);
}

bool bucket_table_collect_key(BucketTable *table, const AggBatch *batch, int64_t key, Error *err)
{
    static const uint32_t zeros[WINDOW_DOCS];
    if (batch->owners)
        return bucket_table_collect_indexes(
            table, batch, (KeyIndexes){batch->docs.count, NULL, zeros, key, 1}, err);
    uint32_t bucket;
    return bucket_table_find(table, batch->first_owner, key, &bucket, err) &&
           emit(table, batch->docs, (FoundBuckets){zeros, bucket, 1}, err);
}

static uint32_t keep_rows(const AggBatch *batch, const WindowBits *docs, BucketScratch *scratch)
{
    uint32_t kept = 0;
    for (uint32_t i = 0; i < batch->docs.count; i++) {
        uint16_t offset = batch->docs.offsets[i];
        scratch->subset_offsets[kept] = offset;
        scratch->subset_owners[kept] = agg_batch_owner(batch, NULL, i);
        kept += window_has(docs, offset);
    }
    return kept;
}

static uint32_t list_rows(const AggBatch *batch, const WindowBits *docs, BucketScratch *scratch)
{
    uint32_t count = window_list(docs, scratch->subset_offsets);
    for (uint32_t i = 0; batch->owners && i < count; i++)
        scratch->subset_owners[i] = batch->owners[scratch->subset_offsets[i]];
    return count;
}

bool bucket_table_collect_subset(BucketTable *table, const AggBatch *batch, const WindowBits *docs,
                                 int64_t key, Error *err)
{
    WindowBits bits = *docs;
    AggBatch subset = {{.window = batch->docs.window}, batch->first_owner, batch->owner_span, 0, 0};
    if (batch->docs.bits) {
        window_and(&bits, batch->docs.bits);
        subset.docs.bits = &bits;
        subset.docs.count = window_population(&bits);
        if (subset.docs.count == 0)
            return true;
        if (subset.docs.count == batch->docs.count)
            return bucket_table_collect_key(table, batch, key, err);
        if (!batch->owners && table->base.agg->children.len == 0)
            return bucket_table_collect_key(table, &subset, key, err);
    }
    BucketScratch *scratch = scratch_of(table);
    bool rows_follow_bits = batch->docs.bits && (!batch->owners || batch->docs.whole);
    subset.docs.count = (rows_follow_bits ? list_rows : keep_rows)(batch, &bits, scratch);
    subset.docs.offsets = scratch->subset_offsets;
    subset.owners = batch->owners ? scratch->subset_owners : NULL;
    return subset.docs.count == 0 || bucket_table_collect_key(table, &subset, key, err);
}

bool bucket_table_add(BucketTable *table, int64_t key, uint32_t docs, Error *err)
{
    uint32_t bucket;
    if (!bucket_table_find(table, 0, key, &bucket, err))
        return false;
    table->counts.items[bucket] += docs;
    return true;
}
