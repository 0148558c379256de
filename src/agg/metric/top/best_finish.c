/* Turns the rows of a bucket's owners into hits, and merges and moves those of shards. */
#include "agg/metric/top/rows.h"
#include "collect/hit_wire.h"
#include <math.h>

/* What a hit's `values` point into. */
typedef struct HitRecord {
    const void *origin;
    SortValue values[];
} HitRecord;

/* One for each aggregation and finish. */
typedef struct BestMemo {
    Ranker **rankers;  /* By segment, made when a term of it is first wanted. */
    VEC(int64_t) heap; /* For rows whose ranks compare across segments. */
    VEC(Hit) hits;
} BestMemo;

typedef struct Gathering {
    const BestBound *bound;
    AggFinish *finish;
    BestMemo *memo;
    const BestCollector *collector;
    uint32_t heap_rows;
} Gathering;

const void **best_hit_origin(const Hit *hit)
{
    return &((HitRecord *)((char *)hit->values - offsetof(HitRecord, values)))->origin;
}

static Ranker *segment_rankers(const Gathering *gathering, uint32_t doc)
{
    const SortPlan *plan = gathering->bound->sort;
    const View *view = gathering->bound->shard->view;
    const ViewSegment *segment = view_segment_holding(view, doc);
    Arena *arena = gathering->finish->lasting;
    BestMemo *memo = gathering->memo;
    if (!memo->rankers)
        memo->rankers = arena_array(arena, Ranker *, view->len);
    Ranker **rankers = &memo->rankers[segment - view->items];
    if (*rankers)
        return *rankers;
    *rankers = arena_array(arena, Ranker, plan->sort.len);
    for (size_t key = 0; key < plan->sort.len; key++) {
        if (!value_kind_has_terms(plan->keys[key].format.kind) || plan->keys[key].script)
            continue;
        ranker_init(&(*rankers)[key], &plan->keys[key], arena);
        ranker_enter_segment(&(*rankers)[key], segment);
    }
    return *rankers;
}

static SortValue value_of(const Gathering *gathering, size_t key, int64_t rank, uint32_t doc)
{
    Ranker *ranker = &gathering->collector->rankers[key];
    if (ranker_is_windowed(ranker))
        return (SortValue){.type = SORT_TERM, .term = gathering->collector->texts.items[rank]};
    if (!value_kind_has_terms(ranker->key->format.kind))
        return ranker_value_of(ranker, rank);
    Ranker reading = segment_rankers(gathering, doc)[key];
    reading.arena = gathering->finish->arena;
    return ranker_value_of(&reading, rank);
}

static bool add_hits(Gathering *gathering, const int64_t *rows, uint32_t count, Error *err)
{
    const BestBound *bound = gathering->bound;
    BestMemo *memo = gathering->memo;
    size_t keys = bound->sort->sort.len;
    size_t size = sizeof(HitRecord) + (keys + bound->extra_values) * sizeof(SortValue);
    if (count == 0)
        return true;
    char *records = arena_try_alloc(gathering->finish->arena, count * size, AGG_MEMORY_LABEL, err);
    if (!records ||
        !agg_reserve(gathering->finish->lasting, &memo->hits, memo->hits.len + count, err))
        return false;
    for (size_t i = 0; i < count; i++, rows += keys + 1) {
        HitRecord *record = (HitRecord *)(records + i * size);
        Hit hit = {record->values, best_row_score(rows[keys]), bound->shard->position,
                   best_row_doc(rows[keys])};
        record->origin = bound->origin;
        for (size_t key = 0; key < keys; key++)
            record->values[key] = value_of(gathering, key, rows[key], hit.doc);
        memo->hits.items[memo->hits.len++] = hit;
    }
    return true;
}

static bool gather_rows(Gathering *gathering, const int64_t *rows, uint32_t count, Error *err)
{
    const BestCollector *collector = gathering->collector;
    if (collector->ranks_are_local)
        return add_hits(gathering, rows, count, err);
    size_t most = MIN((size_t)gathering->heap_rows + count, gathering->bound->size);
    if (!agg_reserve(gathering->finish->lasting, &gathering->memo->heap, most * collector->width,
                     err))
        return false;
    for (size_t i = 0; i < count; i++)
        best_heap_offer(collector, gathering->memo->heap.items, &gathering->heap_rows,
                        rows + i * collector->width);
    return true;
}

static bool gather_owner(Gathering *gathering, uint32_t number, BestHits *best, Error *err)
{
    const BestCollector *collector = gathering->collector;
    const BestOwner *owner = &collector->owners.items[number];
    best->total += owner->count;
    if (gathering->bound->tracks_max_score)
        best->max_score = fmaxf(best->max_score, collector->max_scores.items[number]);
    const BestRows *earlier =
        number < collector->retired.capacity ? collector->retired.items[number] : NULL;
    for (; earlier; earlier = earlier->next) {
        if (!gather_rows(gathering, earlier->rows, earlier->held, err))
            return false;
    }
    return gather_rows(gathering, owner->rows, owner->held, err);
}

bool best_finish(const BoundAgg *base, AggFinish *finish, AggSlots slots, void **result, Error *err)
{
    const BestBound *bound = (const BestBound *)base;
    void **memo = &finish->memos[base->agg->id];
    *memo = *memo ? *memo : arena_new(finish->lasting, BestMemo);
    Gathering gathering = {.bound = bound, .finish = finish, .memo = *memo};
    gathering.memo->hits.len = 0;
    BestHits best = {.max_score = NAN};
    *result = NULL;
    VEC_FOR_EACH(slot, &slots) {
        const BestCollector *collector = agg_slot_collector(finish, base->agg, *slot);
        if (slot->owner >= collector->owners.capacity ||
            collector->owners.items[slot->owner].count == 0)
            continue;
        gathering.collector = collector;
        if (!gather_owner(&gathering, slot->owner, &best, err))
            return false;
    }
    if (best.total == 0)
        return true;
    if (!add_hits(&gathering, gathering.memo->heap.items, gathering.heap_rows, err))
        return false;
    HitList all = {gathering.memo->hits.items, gathering.memo->hits.len};
    hit_list_sort(bound->sort->sort, all);
    best.hits.len = MIN(all.len, bound->size);
    if (best.hits.len) {
        best.hits.items = arena_copy(finish->arena, all.items, best.hits.len * sizeof(Hit));
        best.kinds = sort_plan_kinds(bound->sort);
    }
    *result = arena_copy(finish->arena, &best, sizeof best);
    return true;
}

bool best_merge(Sort sort, size_t size, void *const *parts, size_t count, Arena *arena,
                void **result, Error *err)
{
    BestHits *merged = *result = parts[0];
    for (size_t i = 1; i < count; i++) {
        const BestHits *part = parts[i];
        if (!sort_kinds_merge(sort, &merged->kinds, part->kinds, err))
            return false;
        merged->hits = hit_list_merge(sort, merged->hits, part->hits, size, arena);
        merged->total += part->total;
        merged->max_score = fmaxf(merged->max_score, part->max_score);
    }
    return true;
}

void best_transfer(const Agg *agg, Sort sort, size_t size, size_t extra_values, void **result,
                   void (*finish_hit)(const Agg *agg, Hit *hit, Transfer *t), Transfer *t)
{
    BestHits *best = transfer_object(t, result, sizeof *best);
    transfer_count(t, &best->total);
    transfer_float(t, &best->max_score);
    transfer_sort_kinds(t, &best->kinds);
    transfer_list(t, &best->hits, size);
    size_t record_size = sizeof(HitRecord) + (sort.len + extra_values) * sizeof(SortValue);
    for (size_t i = 0; i < best->hits.len && transfer_ok(t); i++) {
        Hit *hit = &best->hits.items[i];
        if (transfer_reads(t))
            hit->values = ((HitRecord *)arena_alloc(t->arena, record_size))->values;
        transfer_hit(t, hit, 0, UINT32_MAX);
        transfer_sort_values(t, (SortValue *)hit->values, sort.len);
        finish_hit(agg, hit, t);
    }
}
