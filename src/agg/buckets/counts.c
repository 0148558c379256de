#include "agg/buckets/counts.h"

/* A dense array of counts may be this much longer than the pages together. */
enum { DENSE_SLACK = 2, DENSE_ANYWAY = 64, MAPPED_LOOKUP_COST = 4 };

static bool index_owners(BucketTable *table, Error *err)
{
    size_t owners = 0;
    VEC_FOR_EACH(page, &table->pages)
        owners = MAX(owners, (size_t)page->owner + 1);
    uint32_t *starts = agg_array(table->base.arena, uint32_t, owners + 2 + table->pages.len, err);
    if (!starts)
        return false;
    uint32_t *order = starts + owners + 2;
    VEC_FOR_EACH(page, &table->pages)
        starts[page->owner + 2]++;
    for (size_t owner = 2; owner < owners + 2; owner++)
        starts[owner] += starts[owner - 1];
    for (uint32_t i = 0; i < table->pages.len; i++)
        order[starts[table->pages.items[i].owner + 1]++] = i;
    table->owner_starts = starts;
    table->page_order = order;
    table->owner_count = owners;
    return true;
}

bool pages_of_slots(AggRun *const *runs, const Agg *agg, AggSlots slots, Arena *arena,
                    PageRefs *pages, Error *err)
{
    VEC_FOR_EACH(slot, &slots) {
        BucketTable *table = (BucketTable *)runs[slot->run]->collectors[agg->id];
        if (!table->owner_starts && !index_owners(table, err))
            return false;
        if (slot->owner >= table->owner_count)
            continue;
        const uint32_t *range = &table->owner_starts[slot->owner];
        if (!agg_reserve(arena, pages, pages->len + range[1] - range[0], err))
            return false;
        for (uint32_t i = range[0]; i < range[1]; i++)
            pages->items[pages->len++] =
                page_ref(table, &table->pages.items[table->page_order[i]], slot->run);
    }
    return true;
}

/* The part of a page that counts: `len` buckets, at consecutive keys unless there is a map. */
typedef struct PageView {
    size_t len;
    int64_t first_key;
    const int64_t *from, *to;
} PageView;

static PageView view_page(const BucketPage *page, const KeyMap *maps)
{
    if (!maps)
        return (PageView){page->len, page->first_key, NULL, NULL};
    const KeyMap *map = &maps[page->segment];
    if (map->len == 0)
        return (PageView){0};
    size_t start = sorted_keys_below(map->from, map->len, page->first_key);
    size_t len = sorted_keys_below(map->from + start, MIN(map->len - start, page->len),
                                   page->first_key + page->len);
    return (PageView){len, page->first_key, map->from + start, map->to + start};
}

static int64_t view_key(PageView view, size_t i)
{
    return view.to ? view.to[i] : view.first_key + (int64_t)i;
}

static size_t view_bucket(PageView view, size_t i)
{
    return view.from ? (size_t)(view.from[i] - view.first_key) : i;
}

SIMD_CLONES static uint64_t sum_counts(const uint32_t *counts, size_t len, size_t *nonzero)
{
    uint64_t total = 0;
    uint32_t present = 0;
    for (size_t i = 0; i < len; i++) {
        total += counts[i];
        present += counts[i] != 0;
    }
    *nonzero += present;
    return total;
}

static bool join_dense(KeyCounts *joined, KeyRange keys, Arena *arena, Error *err)
{
    joined->first_key = keys.min;
    joined->len = (size_t)(keys.max - keys.min) + 1;
    if (joined->pages.len == 1 && !joined->maps) {
        joined->counts = joined->pages.items[0].counts;
        return true;
    }
    uint32_t *counts = agg_array(arena, uint32_t, joined->len, err);
    if (!counts)
        return false;
    VEC_FOR_EACH(ref, &joined->pages) {
        PageView view = view_page(ref->page, joined->maps);
        for (size_t i = 0; i < view.len; i++)
            counts[view_key(view, i) - keys.min] += ref->counts[view_bucket(view, i)];
    }
    joined->counts = counts;
    return true;
}

/* A cell's item is its page's place in the list, and its bucket's place in the page. */
static size_t list_cells(const KeyCounts *joined, KeyedItem *cells)
{
    size_t len = 0;
    for (size_t page = 0; page < joined->pages.len; page++) {
        const PageRef *ref = &joined->pages.items[page];
        PageView view = view_page(ref->page, joined->maps);
        for (size_t i = 0; i < view.len; i++) {
            size_t bucket = view_bucket(view, i);
            cells[len] = (KeyedItem){view_key(view, i), page << 32 | bucket};
            len += ref->counts[bucket] != 0;
        }
    }
    return len;
}

static bool join_sorted(KeyCounts *joined, size_t most, Arena *arena, Error *err)
{
    KeyedItem *cells = agg_raw_array(arena, KeyedItem, 2 * (most + 1), err);
    if (!cells)
        return false;
    size_t cell_count = list_cells(joined, cells), len = 0;
    sort_keyed_items(cells, cell_count, cells + most + 1);

    /* These take the place of the sort's scratch. */
    int64_t *keys = (int64_t *)(cells + most + 1);
    uint32_t *counts = (uint32_t *)(keys + most + 1), *starts = counts + most + 1;
    for (size_t i = 0; i < cell_count; i++) {
        if (i == 0 || cells[i].key != cells[i - 1].key) {
            keys[len] = cells[i].key;
            counts[len] = 0;
            starts[len++] = (uint32_t)i;
        }
        counts[len - 1] += joined->pages.items[cells[i].item >> 32].counts[(uint32_t)cells[i].item];
    }
    starts[len] = (uint32_t)cell_count;
    joined->len = len;
    joined->keys = keys;
    joined->counts = counts;
    joined->cells = cells;
    joined->starts = starts;
    return true;
}

bool key_counts_join(KeyCounts *counts, PageRefs pages, const KeyMap *maps, size_t lookups,
                     Arena *arena, Error *err)
{
    *counts = (KeyCounts){.pages = pages, .maps = maps};
    KeyRange keys = KEY_RANGE_NONE;
    size_t buckets = 0, nonzero = 0;
    VEC_FOR_EACH(ref, &pages) {
        if (ref->page->len > 1) {
            counts->total += sum_counts(ref->counts, ref->page->len, &nonzero);
        } else {
            counts->total += ref->counts[0];
            nonzero++;
        }
        PageView view = view_page(ref->page, maps);
        buckets += view.len;
        if (view.len > 0)
            keys = (KeyRange){MIN(keys.min, view_key(view, 0)),
                              MAX(keys.max, view_key(view, view.len - 1))};
    }
    if (buckets == 0)
        return true;
    if (lookups > 0 && !(counts->slots = agg_raw_array(arena, AggSlot, pages.len, err)))
        return false;
    /* A dense array finds a key's buckets by asking every page. */
    size_t asking = MIN(lookups, nonzero) * pages.len * (maps ? MAPPED_LOOKUP_COST : 1);
    if ((uint64_t)keys.max - (uint64_t)keys.min < DENSE_SLACK * buckets + DENSE_ANYWAY &&
        asking <= 4 * nonzero + DENSE_ANYWAY)
        return join_dense(counts, keys, arena, err);
    return join_sorted(counts, MIN(nonzero, buckets), arena, err);
}

SIMD_CLONES size_t key_counts_above(const KeyCounts *counts, uint32_t floor)
{
    uint32_t above = 0;
    for (size_t i = 0; i < counts->len; i++)
        above += counts->counts[i] > floor;
    return above;
}

uint32_t key_counts_find(const KeyCounts *counts, int64_t key, size_t *index)
{
    if (counts->keys)
        return sorted_keys_find(counts->keys, counts->len, key, index) ? counts->counts[*index] : 0;
    *index = (uint64_t)key - (uint64_t)counts->first_key;
    return *index < counts->len ? counts->counts[*index] : 0;
}

AggSlots key_counts_slots(const KeyCounts *counts, size_t index)
{
    size_t len = 0;
    if (counts->keys) {
        for (size_t i = counts->starts[index]; i < counts->starts[index + 1]; i++) {
            uint64_t cell = counts->cells[i].item;
            const PageRef *ref = &counts->pages.items[cell >> 32];
            counts->slots[len++] = (AggSlot){ref->run, ref->page->first_bucket + (uint32_t)cell};
        }
        return (AggSlots){counts->slots, len};
    }
    VEC_FOR_EACH(ref, &counts->pages) {
        int64_t key = key_counts_key(counts, index);
        if (counts->maps) {
            const KeyMap *map = &counts->maps[ref->page->segment];
            size_t at;
            if (!sorted_keys_find(map->to, map->len, key, &at))
                continue;
            key = map->from[at];
        }
        uint64_t bucket = (uint64_t)key - (uint64_t)ref->page->first_key;
        if (bucket < ref->page->len && ref->counts[bucket])
            counts->slots[len++] = (AggSlot){ref->run, ref->page->first_bucket + (uint32_t)bucket};
    }
    return (AggSlots){counts->slots, len};
}
