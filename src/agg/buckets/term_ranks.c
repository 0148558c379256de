#include "agg/buckets/term_ranks.h"

/* Looking a term up in a segment costs about as much as merging this many. */
enum { LOOKUP_COST = 8, CHECK_EVERY = 4096 };

typedef struct RankBuilder {
    TermRanks *ranks;
    KeyCounts *counts;   /* By segment: the documents of each ordinal. */
    size_t *used;        /* By segment: how many of those are not 0. */
    size_t active;       /* Segments that have any. */
    size_t least_active; /* With fewer, ranks are ordinals. */
    Task *task;
    Arena *arena;
} RankBuilder;

static bool count_by_segment(RankBuilder *builder, const BoundAgg *bound, AggRun *const *runs,
                             size_t run_count, Error *err)
{
    TermRanks *ranks = builder->ranks;
    PageRefs *pages = arena_array(builder->arena, PageRefs, ranks->segment_count);
    for (uint32_t run = 0; run < run_count; run++) {
        BucketTable *table = (BucketTable *)runs[run]->collectors[bound->agg->id];
        if (!bucket_table_seal(table, err))
            return false;
        VEC_FOR_EACH(page, &table->pages) {
            PageRefs *list = &pages[page->segment];
            if (!agg_reserve(builder->arena, list, list->len + 1, err))
                return false;
            list->items[list->len++] = (PageRef){table, page, run};
        }
    }
    for (uint32_t segment = 0; segment < ranks->segment_count; segment++) {
        if (pages[segment].len == 0)
            continue;
        values_terms_open(&ranks->terms[segment], &bound->source,
                          &bound->plan->shard->view->items[segment], builder->arena);
        ranks->only_segment = segment;
        builder->active++;
    }
    for (size_t segment = 0;
         builder->active >= builder->least_active && segment < ranks->segment_count; segment++) {
        KeyCounts *counts = &builder->counts[segment];
        if (!key_counts_join(counts, pages[segment], NULL, 0, builder->arena, err))
            return false;
        builder->used[segment] = key_counts_above(counts, 0);
    }
    return true;
}

/* Makes the segment's map list its ordinals with more than `floor` documents. */
static bool select_ordinals(RankBuilder *builder, size_t segment, uint32_t floor, Error *err)
{
    const KeyCounts *counts = &builder->counts[segment];
    size_t count = floor ? key_counts_above(counts, floor) : builder->used[segment], len = 0;
    int64_t *from = agg_raw_array(builder->arena, int64_t, 2 * count + 1, err);
    if (!from)
        return false;
    for (size_t i = 0; len < count; i++) {
        from[len] = key_counts_key(counts, i);
        len += counts->counts[i] > floor;
    }
    builder->ranks->maps[segment] = (KeyMap){len, from, from + len};
    return true;
}

/* A segment's place in the merge. */
typedef struct MergeHead {
    uint64_t opening; /* The first bytes of the term, which settle most comparisons. */
    Str term;
    uint32_t segment;
    uint32_t at;
} MergeHead;

static bool is_before(const MergeHead *a, const MergeHead *b)
{
    return a->opening != b->opening ? a->opening < b->opening : str_compare(a->term, b->term) < 0;
}

static void sink(MergeHead *heap, size_t len, size_t at)
{
    MergeHead held = heap[at];
    for (size_t child; (child = 2 * at + 1) < len; at = child) {
        child += child + 1 < len && is_before(&heap[child + 1], &heap[child]);
        if (!is_before(&heap[child], &held))
            break;
        heap[at] = heap[child];
    }
    heap[at] = held;
}

static bool load_head(TermRanks *ranks, MergeHead *head)
{
    const KeyMap *map = &ranks->maps[head->segment];
    if (head->at == map->len)
        return false;
    head->term = values_terms_get(&ranks->terms[head->segment], (uint32_t)map->from[head->at]);
    uint64_t bytes = 0;
    if (head->term.len >= sizeof bytes)
        memcpy(&bytes, head->term.ptr, sizeof bytes);
    for (size_t i = 0; head->term.len < sizeof bytes && i < head->term.len; i++)
        bytes |= (uint64_t)(uint8_t)head->term.ptr[i] << 8 * i;
    head->opening = __builtin_bswap64(bytes);
    return true;
}

/* Fills in the maps' ranks and the origins. */
static bool merge_terms(RankBuilder *builder, Error *err)
{
    TermRanks *ranks = builder->ranks;
    MergeHead *heap = arena_array(builder->arena, MergeHead, ranks->segment_count);
    size_t len = 0;
    for (uint32_t segment = 0; segment < ranks->segment_count; segment++) {
        heap[len] = (MergeHead){.segment = segment};
        len += load_head(ranks, &heap[len]);
    }
    for (size_t at = len / 2; at-- > 0;)
        sink(heap, len, at);

    VEC(char) last = {0};
    ranks->origins.len = 0;
    for (size_t step = 1; len > 0; step++) {
        KeyMap *map = &ranks->maps[heap->segment];
        if (ranks->origins.len == 0 || !str_equals(heap->term, (Str){last.items, last.len})) {
            if (!agg_reserve(builder->arena, &ranks->origins, ranks->origins.len + 1, err) ||
                !agg_reserve(builder->arena, &last, heap->term.len + 1, err))
                return false;
            ranks->origins.items[ranks->origins.len++] =
                (TermOrigin){heap->segment, (uint32_t)map->from[heap->at]};
            last.len = heap->term.len;
            if (last.len > 0)
                memcpy(last.items, heap->term.ptr, last.len);
        }
        map->to[heap->at++] = (int64_t)ranks->origins.len - 1;
        if (!load_head(ranks, heap))
            heap[0] = heap[--len];
        sink(heap, len, 0);
        if (step % CHECK_EVERY == 0 && !task_check(builder->task, err))
            return false;
    }
    return true;
}

/* Makes the maps list the ranked terms in every segment that has them. */
static bool look_up_everywhere(RankBuilder *builder, Error *err)
{
    TermRanks *ranks = builder->ranks;
    size_t count = ranks->origins.len;
    for (size_t segment = 0; segment < ranks->segment_count; segment++) {
        int64_t *from =
            agg_raw_array(builder->arena, int64_t, builder->used[segment] ? 2 * count : 0, err);
        if (!from)
            return false;
        KeyMap *map = &ranks->maps[segment], known = *map;
        *map = (KeyMap){0, from, from + (builder->used[segment] ? count : 0)};
        for (size_t rank = 0, at = 0; builder->used[segment] && rank < count; rank++) {
            uint32_t ordinal;
            if (at < known.len && known.to[at] == (int64_t)rank)
                ordinal = (uint32_t)known.from[at++];
            else if (!values_terms_find(&ranks->terms[segment],
                                        term_ranks_term(ranks, (int64_t)rank), &ordinal))
                continue;
            from[map->len] = ordinal;
            map->to[map->len++] = (int64_t)rank;
        }
        if (!task_check(builder->task, err))
            return false;
    }
    return true;
}

/* Nearly the most documents that `size` of the keys exceed. */
static uint32_t floor_under_top(const KeyCounts *counts, size_t size)
{
    uint32_t low = 0, high = (uint32_t)MIN(counts->total / size, UINT32_MAX);
    while (low + 1 + low / 8 < high) {
        uint32_t middle =
            high > 4 * (uint64_t)low + 4 ? low + (high - low) / 4 : low + (high - low) / 2;
        if (key_counts_above(counts, middle) >= size)
            low = middle;
        else
            high = middle;
    }
    return low;
}

/* A count that `size` terms are known to reach in the shard, from the best of one segment. */
static bool find_bar(RankBuilder *builder, size_t segment, size_t size, uint64_t *bar, Error *err)
{
    TermRanks *ranks = builder->ranks;
    uint32_t floor = floor_under_top(&builder->counts[segment], size);
    *bar = 0;
    if (floor == 0)
        return true;
    if (!select_ordinals(builder, segment, floor, err))
        return false;
    const KeyMap *best = &ranks->maps[segment];
    size_t tried = MIN(best->len, 2 * size);
    int64_t *totals = agg_array(builder->arena, int64_t, 2 * tried, err);
    if (!totals)
        return false;
    for (size_t i = 0; i < tried; i++) {
        uint32_t own = (uint32_t)best->from[i];
        Str term = values_terms_get(&ranks->terms[segment], own);
        for (size_t other = 0, index; other < ranks->segment_count; other++) {
            uint32_t ordinal = own;
            if (other == segment || values_terms_find(&ranks->terms[other], term, &ordinal))
                totals[i] += key_counts_find(&builder->counts[other], ordinal, &index);
        }
    }
    sort_keys(totals, tried, 0, totals + tried);
    *bar = (uint64_t)totals[tried - size];
    return task_check(builder->task, err);
}

/* Each segment gets a share of the bar. A term that exceeds it nowhere stays under the bar in all,
 * and cannot win. Nothing is `chosen` if looking the others up would cost more than a merge. */
static bool choose_floors(RankBuilder *builder, size_t size, uint32_t *floors, bool *chosen,
                          Error *err)
{
    size_t segments = builder->ranks->segment_count, largest = 0, terms = 0, contenders = 0;
    uint64_t docs = 0, bar;
    for (size_t segment = 0; segment < segments; segment++) {
        terms += builder->used[segment];
        docs += builder->counts[segment].total;
        if (builder->counts[segment].total > builder->counts[largest].total)
            largest = segment;
    }
    size_t affordable = terms / builder->active / LOOKUP_COST;
    if (size > affordable / 4)
        return true;
    if (!find_bar(builder, largest, size, &bar, err))
        return false;
    for (size_t segment = 0; bar > 0 && segment < segments; segment++) {
        const KeyCounts *counts = &builder->counts[segment];
        floors[segment] = (uint32_t)((unsigned __int128)(bar - 1) * counts->total / docs);
        contenders += key_counts_above(counts, floors[segment]);
    }
    *chosen = bar > 0 && contenders <= affordable;
    return true;
}

static bool rank_terms(RankBuilder *builder, TermContest contest, Error *err)
{
    TermRanks *ranks = builder->ranks;
    uint32_t *floors = arena_array(builder->arena, uint32_t, ranks->segment_count);
    bool has_floors = false;
    if (contest.winners == CONTEST_MOST_DOCS &&
        !choose_floors(builder, contest.size, floors, &has_floors, err))
        return false;
    for (size_t segment = 0; segment < ranks->segment_count; segment++) {
        if (!select_ordinals(builder, segment, has_floors ? floors[segment] : 0, err))
            return false;
        KeyMap *map = &ranks->maps[segment];
        /* select_ordinals made the array. */
        if (contest.filter && !term_filter_keep(contest.filter, &ranks->terms[segment],
                                                (int64_t *)map->from, &map->len, err))
            return false;
        if (map->len > contest.size &&
            (contest.winners == CONTEST_FIRST || contest.winners == CONTEST_LAST)) {
            map->from += contest.winners == CONTEST_LAST ? map->len - contest.size : 0;
            map->len = contest.size;
        }
    }
    return merge_terms(builder, err) && (!has_floors || look_up_everywhere(builder, err));
}

bool term_ranks_build(TermRanks *ranks, const BoundAgg *bound, AggRun *const *runs,
                      size_t run_count, TermContest contest, Arena *arena, Error *err)
{
    const ShardContext *shard = bound->plan->shard;
    size_t segments = shard->view->len;
    *ranks =
        (TermRanks){.segment_count = segments, .terms = arena_array(arena, ValuesTerms, segments)};
    RankBuilder builder = {.ranks = ranks,
                           .counts = arena_array(arena, KeyCounts, segments),
                           .used = arena_array(arena, size_t, segments),
                           .least_active = contest.filter ? 1 : 2,
                           .task = shard->task,
                           .arena = arena};
    if (!count_by_segment(&builder, bound, runs, run_count, err))
        return false;
    if (builder.active < builder.least_active)
        return true;
    ranks->maps = arena_array(arena, KeyMap, segments);
    return rank_terms(&builder, contest, err);
}

Str term_ranks_term(TermRanks *ranks, int64_t rank)
{
    TermOrigin origin = ranks->maps ? ranks->origins.items[rank]
                                    : (TermOrigin){ranks->only_segment, (uint32_t)rank};
    return values_terms_get(&ranks->terms[origin.segment], origin.ordinal);
}
