#include "agg/metric/top/rows.h"
#include <math.h>

enum { FIRST_ROWS = 4, ROWS_PER_CHECKED_OWNER = 8 };

/* Higher is better, and 0 is the worst. */
static inline uint64_t merit_of(int64_t rank)
{
    return ~key_to_unsigned(rank);
}

static int compare_texts(const BestCollector *collector, size_t key, int64_t a, int64_t b)
{
    int order = str_compare(collector->texts.items[a], collector->texts.items[b]);
    return collector->bound->sort->sort.items[key].descending ? -order : order;
}

static inline bool comes_first(const BestCollector *collector, const int64_t *a, const int64_t *b)
{
    size_t last = collector->width - 1;
    for (size_t key = 0; key < last; key++) {
        int order = UNLIKELY(collector->has_texts) && ranker_is_windowed(&collector->rankers[key])
                        ? compare_texts(collector, key, a[key], b[key])
                        : COMPARE(a[key], b[key]);
        if (order)
            return order < 0;
    }
    return a[last] < b[last];
}

static inline void copy_row(int64_t *to, const int64_t *from, size_t width)
{
    to[0] = from[0];
    to[1] = from[1];
    if (width > 2)
        memcpy(to + 2, from + 2, (width - 2) * sizeof *to);
}

static inline bool heap_offer(const BestCollector *collector, int64_t *rows, uint32_t *held,
                              const int64_t *row)
{
    size_t width = collector->width, len = *held, at = 0;
    if (len < collector->bound->size) {
        for (at = (*held)++; at > 0 && comes_first(collector, rows + (at - 1) / 2 * width, row);
             at = (at - 1) / 2)
            copy_row(rows + at * width, rows + (at - 1) / 2 * width, width);
    } else if (comes_first(collector, row, rows)) {
        for (size_t child = 1; child < len; at = child, child = 2 * at + 1) {
            child += child + 1 < len &&
                     comes_first(collector, rows + child * width, rows + (child + 1) * width);
            if (!comes_first(collector, row, rows + child * width))
                break;
            copy_row(rows + at * width, rows + child * width, width);
        }
    } else {
        return false;
    }
    copy_row(rows + at * width, row, width);
    return true;
}

bool best_heap_offer(const BestCollector *collector, int64_t *rows, uint32_t *held,
                     const int64_t *row)
{
    return heap_offer(collector, rows, held, row);
}

static bool set_up(BestCollector *collector, Error *err)
{
    const BestBound *bound = collector->bound = (const BestBound *)collector->base.bound;
    Arena *arena = collector->base.arena;
    size_t keys = bound->sort->sort.len;
    collector->width = (uint32_t)keys + 1;
    collector->rankers = arena_array(arena, Ranker, keys);
    for (size_t key = 0; key < keys; key++) {
        Ranker *ranker = &collector->rankers[key];
        ranker_init(ranker, &bound->sort->keys[key], arena);
        collector->ranks_are_local |= value_kind_has_terms(ranker->key->format.kind);
        if (!ranker_is_windowed(ranker))
            continue;
        if (!collector->has_texts)
            collector->batch_texts = arena_create_child(arena);
        collector->has_texts = true;
        ranker->arena = collector->batch_texts;
    }
    collector->ranks =
        arena_try_alloc_raw(arena, keys * sizeof *collector->ranks, AGG_MEMORY_LABEL, err);
    return collector->ranks != NULL;
}

static bool retire_rows(BestCollector *collector, Error *err)
{
    Arena *arena = collector->base.arena;
    if (collector->touched.len == 0)
        return true;
    BestRows *retired = agg_raw_array(arena, BestRows, collector->touched.len, err);
    if (!retired || !agg_reserve(arena, &collector->retired, collector->owners.capacity, err))
        return false;
    VEC_FOR_EACH(number, &collector->touched) {
        BestOwner *owner = &collector->owners.items[*number];
        *retired = (BestRows){owner->rows, owner->held, collector->retired.items[*number]};
        collector->retired.items[*number] = retired++;
        *owner = (BestOwner){.count = owner->count};
    }
    collector->touched.len = 0;
    return true;
}

bool best_enter(Collector *base, Error *err)
{
    BestCollector *collector = (BestCollector *)base;
    if (!(collector->bound ? retire_rows(collector, err) : set_up(collector, err)))
        return false;
    collector->first_doc = base->run->segment->base;
    for (size_t key = 0; key + 1 < collector->width; key++)
        ranker_enter_segment(&collector->rankers[key], base->run->segment);
    return true;
}

static void read_ranks(BestCollector *collector, size_t key, const DocBatch *docs)
{
    Ranker *ranker = &collector->rankers[key];
    const float *scores = collector->base.run->scores;
    if (ranker_is_windowed(ranker)) {
        WindowBits bits = {0};
        for (uint32_t i = 0; i < docs->count; i++)
            window_add(&bits, docs->offsets[i]);
        ranker_enter_window(ranker, docs->window, &bits, scores, NULL);
    }
    ranker_read(ranker, docs, scores, collector->ranks[key]);
}

/* An owner's room doubles, so a large `size` costs only where there are documents to fill it. */
static bool make_room(BestCollector *collector, BestOwner *owner, Error *err)
{
    size_t held = owner->held, row_size = collector->width * sizeof(int64_t);
    Arena *arena = collector->base.arena;
    if (held > 0 && (held < FIRST_ROWS || (held & (held - 1))))
        return true;
    size_t room = MIN(MAX(2 * held, (size_t)FIRST_ROWS), collector->bound->size);
    owner->rows =
        arena_try_grow(arena, owner->rows, held * row_size, room * row_size, AGG_MEMORY_LABEL, err);
    if (held == 0 && collector->ranks_are_local)
        vec_push(arena, &collector->touched, (uint32_t)(owner - collector->owners.items));
    return owner->rows != NULL;
}

/* Texts outlive their batch only if their row is kept. */
static void offer_with_texts(BestCollector *collector, BestOwner *owner, int64_t *row)
{
    Arena *arena = collector->base.arena;
    size_t first = collector->texts.len;
    for (size_t key = 0; key + 1 < collector->width; key++) {
        if (!ranker_is_windowed(&collector->rankers[key]))
            continue;
        vec_push(arena, &collector->texts,
                 ranker_value_of(&collector->rankers[key], row[key]).term);
        row[key] = (int64_t)collector->texts.len - 1;
    }
    if (!best_heap_offer(collector, owner->rows, &owner->held, row))
        collector->texts.len = first;
    for (size_t i = first; i < collector->texts.len; i++)
        collector->texts.items[i] = arena_copy_str(arena, collector->texts.items[i]);
}

static inline bool offer(BestCollector *collector, BestOwner *owner, uint32_t at, int64_t end,
                         Error *err)
{
    size_t keys = collector->width - 1, size = collector->bound->size;
    int64_t row[SORT_MAX_KEYS + 1];
    row[0] = collector->ranks[0][at];
    row[1] = end;
    for (size_t key = 1; key < keys; key++)
        row[key] = collector->ranks[key][at];
    row[keys] = end;
    if (owner->held < size && !make_room(collector, owner, err))
        return false;
    if (UNLIKELY(collector->has_texts)) {
        offer_with_texts(collector, owner, row);
    } else if (heap_offer(collector, owner->rows, &owner->held, row) && owner->held == size) {
        owner->bar = merit_of(owner->rows[0]);
        owner->bar_doc = keys == 1 ? ~best_row_doc(owner->rows[1]) : 0;
    }
    return true;
}

static bool offer_batch(BestCollector *collector, const AggBatch *batch, Error *err)
{
    const DocBatch *docs = &batch->docs;
    BestOwner *owners = collector->owners.items + batch->first_owner;
    const float *scores = collector->base.agg->needs_scores ? collector->base.run->scores : NULL;
    uint32_t first_doc = collector->first_doc + window_base(docs->window);
    const int64_t *ranks = collector->ranks[0];
    read_ranks(collector, 0, docs);
    size_t keys_read = 1;
    /* The latest of documents in the order of time would otherwise each displace the last. */
    bool backwards = ranks[docs->count - 1] < ranks[0];
    uint32_t step = backwards ? UINT32_MAX : 1;
    for (uint32_t at = backwards ? docs->count - 1 : 0; at < docs->count; at += step) {
        BestOwner *owner = &owners[batch->owners ? batch->owners[at] : 0];
        uint64_t merit = merit_of(ranks[at]);
        if (merit < owner->bar)
            continue;
        uint32_t offset = docs->offsets[at], doc = first_doc + offset;
        if (merit == owner->bar && ~doc < owner->bar_doc)
            continue;
        for (; keys_read + 1 < collector->width; keys_read++)
            read_ranks(collector, keys_read, docs);
        if (!offer(collector, owner, at, best_row_end(doc, scores ? scores[offset] : NAN), err))
            return false;
    }
    return true;
}

static void count_rows(BestOwner *owners, const AggBatch *batch)
{
    if (!batch->owners) {
        owners->count += batch->docs.count;
    } else if (batch->owner_rows) {
        for (uint32_t i = 0; i < batch->owner_span; i++)
            owners[i].count += batch->owner_rows[i];
    } else {
        for (uint32_t i = 0; i < batch->docs.count; i++)
            owners[batch->owners[i]].count++;
    }
}

static bool track_max_scores(BestCollector *collector, const AggBatch *batch, Error *err)
{
    if (!agg_reserve(collector->base.arena, &collector->max_scores, agg_batch_owner_end(batch),
                     err))
        return false;
    float *highest = collector->max_scores.items + batch->first_owner;
    const float *scores = collector->base.run->scores;
    for (uint32_t i = 0; i < batch->docs.count; i++) {
        float *held = &highest[agg_batch_owner(batch, NULL, i)];
        *held = MAX(*held, scores[batch->docs.offsets[i]]);
    }
    return true;
}

static bool window_competes(const BestCollector *collector, const AggBatch *batch)
{
    if (batch->owners && batch->owner_span > batch->docs.count / ROWS_PER_CHECKED_OWNER)
        return true;
    uint64_t best = merit_of(ranker_bounds(collector->rankers, batch->docs.window).min);
    const BestOwner *owners = collector->owners.items + batch->first_owner;
    for (uint32_t i = 0; i < batch->owner_span; i++) {
        if (best >= owners[i].bar && (!batch->owners || !batch->owner_rows || batch->owner_rows[i]))
            return true;
    }
    return false;
}

bool best_collect(Collector *base, const AggBatch *batch, Error *err)
{
    BestCollector *collector = (BestCollector *)base;
    if (!agg_reserve(base->arena, &collector->owners, agg_batch_owner_end(batch), err) ||
        (collector->bound->tracks_max_score && !track_max_scores(collector, batch, err)))
        return false;
    count_rows(collector->owners.items + batch->first_owner, batch);
    if (collector->bound->size == 0 || !window_competes(collector, batch))
        return true;
    for (size_t key = 0; key + 1 < collector->width; key++) {
        Ranker *ranker = &collector->rankers[key];
        if (ranker->column && !ranker->nested &&
            !column_reserve_batch(ranker->reader, &batch->docs, err))
            return false;
    }
    if (collector->has_texts)
        arena_reset(collector->batch_texts);
    return offer_batch(collector, batch, err);
}
