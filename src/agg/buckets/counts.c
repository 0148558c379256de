#include "agg/buckets/counts.h"

/* A dense array of counts may be this much longer than the pages together. */
enum { DENSE_SLACK = 2, DENSE_ANYWAY = 64, MAPPED_LOOKUP_COST = 4 };

static bool index_owners(BucketTable *table, Error *err)
{
    if (!bucket_table_seal(table, err))
        return false;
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
                (PageRef){table, &table->pages.items[table->page_order[i]], slot->run};
    }
    return true;
}

/* The part of a wide page that counts: `len` buckets, at consecutive keys unless there is a map. */
typedef struct WideView {
    size_t len;
    int64_t first_key;
    const int64_t *from, *to;
    const uint32_t *counts;
} WideView;

static WideView view_wide(const PageRef *ref, const KeyMap *maps)
{
    const BucketPage *page = ref->page;
    WideView view = {page->len, page->first_key, NULL, NULL,
                     ref->table->counts.items + page->first};
    if (!maps)
        return view;
    const KeyMap *map = &maps[page->segment];
    size_t start = sorted_keys_below(map->from, map->len, page->first_key);
    view.from = map->from + start;
    view.to = map->to + start;
    view.len = sorted_keys_below(view.from, map->len - start, page->first_key + page->len);
    return view;
}

static int64_t view_key(WideView view, size_t i)
{
    return view.to ? view.to[i] : view.first_key + (int64_t)i;
}

static size_t view_bucket(WideView view, size_t i)
{
    return view.from ? (size_t)(view.from[i] - view.first_key) : i;
}

/* Gives a listed bucket's count, or 0 if the maps leave it out, and else its key. */
static inline uint32_t read_listed(const PageRef *ref, const KeyMap *maps, size_t i, int64_t *key,
                                   uint32_t *bucket)
{
    KeyedItem listed = ref->table->listed.items[ref->page->first + i];
    *key = (int64_t)listed.item;
    *bucket = (uint32_t)listed.key;
    if (maps) {
        const KeyMap *map = &maps[ref->page->segment];
        size_t at;
        if (!sorted_keys_find(map->from, map->len, *key, &at))
            return 0;
        *key = map->to[at];
    }
    return ref->table->counts.items[*bucket];
}

/* What is known of pages before they are joined. */
typedef struct PageSurvey {
    uint64_t docs;
    KeyRange keys;
    size_t buckets; /* That a join visits. */
    size_t filled;  /* At least those of them that have documents. */
    size_t listed;
} PageSurvey;

static void widen(KeyRange *keys, int64_t min, int64_t max)
{
    *keys = (KeyRange){MIN(keys->min, min), MAX(keys->max, max)};
}

SIMD_CLONES static void survey_wide(const PageRef *ref, const KeyMap *maps, PageSurvey *survey)
{
    WideView view = view_wide(ref, maps);

    uint64_t docs = 0;
    uint32_t filled = 0;
    for (size_t i = 0, len = ref->page->len; i < len; i++) {
        docs += view.counts[i];
        filled += view.counts[i] != 0;
    }
    survey->docs += docs;
    survey->filled += MIN(filled, view.len);
    survey->buckets += view.len;
    if (view.len > 0)
        widen(&survey->keys, view_key(view, 0), view_key(view, view.len - 1));
}

static void survey_listed(const PageRef *ref, const KeyMap *maps, PageSurvey *survey)
{
    KeyRange keys = KEY_RANGE_NONE;
    for (size_t i = 0; i < ref->page->len; i++) {
        int64_t key;
        uint32_t bucket;
        survey->docs += read_listed(ref, NULL, i, &key, &bucket);
        widen(&keys, key, key);
    }
    if (maps) {
        const KeyMap *map = &maps[ref->page->segment];
        keys = map->len ? (KeyRange){map->to[0], map->to[map->len - 1]} : KEY_RANGE_NONE;
    }
    widen(&survey->keys, keys.min, keys.max);
    survey->buckets += ref->page->len;
    survey->filled += ref->page->len;
    survey->listed += ref->page->len;
}

static void add_page_counts(const PageRef *ref, const KeyMap *maps, int64_t first_key,
                            uint32_t *counts)
{
    if (!ref->page->is_listed) {
        WideView view = view_wide(ref, maps);
        for (size_t i = 0; i < view.len; i++)
            counts[view_key(view, i) - first_key] += view.counts[view_bucket(view, i)];
        return;
    }
    for (size_t i = 0; i < ref->page->len; i++) {
        int64_t key;
        uint32_t bucket, count = read_listed(ref, maps, i, &key, &bucket);
        if (count > 0)
            counts[key - first_key] += count;
    }
}

static bool join_dense(KeyCounts *joined, KeyRange keys, Arena *arena, Error *err)
{
    joined->first_key = keys.min;
    joined->len = (size_t)(keys.max - keys.min) + 1;
    const PageRef *first = joined->pages.items;
    if (joined->pages.len == 1 && !joined->maps && !first->page->is_listed) {
        joined->counts = view_wide(first, NULL).counts;
        return true;
    }
    uint32_t *counts = agg_array(arena, uint32_t, joined->len, err);
    if (!counts)
        return false;
    VEC_FOR_EACH(ref, &joined->pages)
        add_page_counts(ref, joined->maps, keys.min, counts);
    joined->counts = counts;
    return true;
}

/* A cell's item is its page's place in the list, and its bucket. */
static size_t list_cells(const KeyCounts *joined, uint64_t place, KeyedItem *cells)
{
    const PageRef *ref = &joined->pages.items[place];
    size_t len = 0;
    if (!ref->page->is_listed) {
        WideView view = view_wide(ref, joined->maps);
        for (size_t i = 0; i < view.len; i++) {
            size_t bucket = view_bucket(view, i);
            cells[len] = (KeyedItem){view_key(view, i), place << 32 | (ref->page->first + bucket)};
            len += view.counts[bucket] != 0;
        }
        return len;
    }
    for (size_t i = 0; i < ref->page->len; i++) {
        uint32_t bucket, count = read_listed(ref, joined->maps, i, &cells[len].key, &bucket);
        cells[len].item = place << 32 | bucket;
        len += count != 0;
    }
    return len;
}

static bool join_sorted(KeyCounts *joined, size_t most, Arena *arena, Error *err)
{
    KeyedItem *cells = agg_raw_array(arena, KeyedItem, most + 1, err);
    KeyedItem *scratch = cells ? agg_raw_array(arena, KeyedItem, most + 1, err) : NULL;
    if (!scratch)
        return false;
    size_t cell_count = 0, len = 0;
    for (size_t place = 0; place < joined->pages.len; place++)
        cell_count += list_cells(joined, place, cells + cell_count);
    sort_keyed_items(cells, cell_count, 0, scratch);

    int64_t *keys = (int64_t *)scratch;
    uint32_t *counts = (uint32_t *)(keys + most + 1), *starts = counts + most + 1;
    for (size_t i = 0; i < cell_count; i++) {
        if (i == 0 || cells[i].key != cells[i - 1].key) {
            keys[len] = cells[i].key;
            counts[len] = 0;
            starts[len++] = (uint32_t)i;
        }
        const BucketTable *table = joined->pages.items[cells[i].item >> 32].table;
        counts[len - 1] += table->counts.items[(uint32_t)cells[i].item];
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
    PageSurvey survey = {.keys = KEY_RANGE_NONE};
    VEC_FOR_EACH(ref, &pages)
        (ref->page->is_listed ? survey_listed : survey_wide)(ref, maps, &survey);
    *counts = (KeyCounts){.pages = pages, .maps = maps, .total = survey.docs};
    if (survey.keys.min > survey.keys.max)
        return true;
    if (lookups > 0 && !(counts->slots = agg_raw_array(arena, AggSlot, pages.len, err)))
        return false;
    /* A dense array finds a key's buckets by searching every page. */
    size_t search = pages.len * (maps ? MAPPED_LOOKUP_COST : 1) + survey.listed / 2;
    uint64_t width = (uint64_t)survey.keys.max - (uint64_t)survey.keys.min;
    if (width < DENSE_SLACK * survey.buckets + DENSE_ANYWAY &&
        MIN(lookups, survey.filled) * search <= 4 * survey.filled + DENSE_ANYWAY)
        return join_dense(counts, survey.keys, arena, err);
    return join_sorted(counts, survey.filled, arena, err);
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

static bool find_in_page(const PageRef *ref, const KeyMap *maps, int64_t key, uint32_t *bucket)
{
    const BucketPage *page = ref->page;
    if (maps) {
        const KeyMap *map = &maps[page->segment];
        size_t at;
        if (!sorted_keys_find(map->to, map->len, key, &at))
            return false;
        key = map->from[at];
    }
    if (!page->is_listed) {
        uint64_t index = (uint64_t)key - (uint64_t)page->first_key;
        *bucket = page->first + (uint32_t)index;
        return index < page->len && ref->table->counts.items[*bucket] > 0;
    }
    for (size_t i = 0; i < page->len; i++) {
        int64_t listed;
        if (read_listed(ref, NULL, i, &listed, bucket) > 0 && listed == key)
            return true;
    }
    return false;
}

AggSlots key_counts_slots(const KeyCounts *counts, size_t index)
{
    size_t len = 0;
    if (counts->keys) {
        for (size_t i = counts->starts[index]; i < counts->starts[index + 1]; i++) {
            uint64_t cell = counts->cells[i].item;
            counts->slots[len++] = (AggSlot){counts->pages.items[cell >> 32].run, (uint32_t)cell};
        }
        return (AggSlots){counts->slots, len};
    }
    VEC_FOR_EACH(ref, &counts->pages) {
        uint32_t bucket;
        if (find_in_page(ref, counts->maps, key_counts_key(counts, index), &bucket))
            counts->slots[len++] = (AggSlot){ref->run, bucket};
    }
    return (AggSlots){counts->slots, len};
}
