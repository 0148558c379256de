/* Sizes are known only once hits are written, so a batch is sized by the hits before it. One that
 * then finds no room, or fails, is left to be fetched in its turn, which is where errors count. */
#include "node/search/holder/large_page.h"
#include "base/cpu.h"
#include "codec/sort.h"

enum {
    SAMPLE_HITS = 8,
    RUN_HITS_MAX = 16,              /* A lane claims and prefetches a run of hits together. */
    HEAVY_HIT_BYTES_MAX = 64 << 10, /* Larger ones are not worth the memory of further lanes. */
    LANES_MAX = 8,
    PLACE_BITS = 12,
    BATCH_MAX = 1 << PLACE_BITS,
};

/* The work of a usual hit and of a run, and the least that pays for a lane or for binding a shard.
 */
enum { HIT_NANOS = 2500, RUN_NANOS = 40000, LANE_NANOS = 50000, BINDING_NANOS = 100000 };

/* What one thread needs. The first uses the holder's own plans. */
typedef struct Lane {
    Arena *arena;
    HitWriter *writer;
    JsonWriter hit;
    SearchShard **shards; /* Its own bindings, since a plan's parts serve one thread. */
} Lane;

struct LargePage {
    const Holder *holder;
    const SearchShard *shards;
    size_t hit_nanos, run_hits, lanes_allowed;
    Lane lanes[LANES_MAX];
    size_t next;
    size_t start, end; /* Of the batch, among the picks. */
    size_t written_bytes;

    Buf slab;
    Str *ready;     /* By place in the batch. `ptr` is NULL for a hit that is not in the slab. */
    int64_t *order; /* Shard, document and place, ascending; and as much room for sorting. */
    _Atomic size_t claimed, filled;
    _Atomic bool is_cut_short;
};

static void open_lane(const LargePage *page, Lane *lane)
{
    const Holder *holder = page->holder;
    lane->arena = arena_create_child(holder->arena);
    lane->writer = holder_hit_writer(holder, holder->order->scope.request, lane->arena);
    lane->hit.buf.budget = &holder->task->budget;
}

static void free_buffers(void *subject)
{
    LargePage *page = subject;
    buf_free(&page->slab);
    for (size_t i = 0; i < LANES_MAX; i++)
        buf_free(&page->lanes[i].hit.buf);
}

bool large_page_pays(const Holder *holder, HitSample first)
{
    size_t left = holder->picks.len - 1;
    return left >= 2 && first.nanos * (int64_t)left >= 2 * (int64_t)LANE_NANOS &&
           first.bytes < HEAVY_HIT_BYTES_MAX && cpu_slot_count() > 1;
}

LargePage *large_page_create(const Holder *holder, const SearchShard *shards,
                             const HitSample *first)
{
    LargePage *page = arena_new(holder->arena, LargePage);
    page->holder = holder;
    page->shards = shards;
    if (first) {
        page->next = page->end = 1;
        page->written_bytes = first->bytes;
    }
    page->hit_nanos = first ? (size_t)first->nanos : HIT_NANOS;
    page->run_hits = MIN(DIV_CEIL((size_t)RUN_NANOS, page->hit_nanos), (size_t)RUN_HITS_MAX);
    page->lanes_allowed = MIN(cpu_slot_count(), (unsigned)LANES_MAX);
    for (size_t i = 0; i < holder->shards.len; i++)
        if (shards[i].fetch.part_count &&
            holder->picks.len * page->hit_nanos < BINDING_NANOS * holder->shards.len)
            page->lanes_allowed = 1;
    size_t most = MIN(holder->picks.len, (size_t)BATCH_MAX);
    page->ready = arena_array(holder->arena, Str, most);
    page->order = arena_array(holder->arena, int64_t, 2 * most);
    open_lane(page, &page->lanes[0]);
    arena_defer(holder->arena, free_buffers, page);
    return page;
}

static const FetchPlan *plan_for(const LargePage *page, Lane *lane, const Hit *hit, Error *err)
{
    const Holder *holder = page->holder;
    size_t at = holder_find(holder, hit->shard);
    const SearchShard *shared = &page->shards[at];
    if (lane == page->lanes || shared->fetch.part_count == 0)
        return &shared->fetch;
    if (!lane->shards)
        lane->shards = arena_array(lane->arena, SearchShard *, holder->shards.len);
    if (!lane->shards[at]) {
        SearchShard *own = search_shard_fork(shared, lane->arena);
        if (!shard_bind(&holder->order->scope, own, err))
            return NULL;
        lane->shards[at] = own;
    }
    return &lane->shards[at]->fetch;
}

static bool keep(LargePage *page, size_t place, Str members)
{
    size_t offset = atomic_fetch_add(&page->filled, members.len);
    if (offset + members.len > page->slab.capacity)
        return false;
    page->ready[place] =
        (Str){memcpy(page->slab.data + offset, members.ptr, members.len), members.len};
    return true;
}

static bool fetch_run(LargePage *page, Lane *lane, const int64_t *order, size_t count, Error *err)
{
    const Hit *hits[RUN_HITS_MAX];
    const FetchPlan *plans[RUN_HITS_MAX];
    for (size_t i = 0; i < count; i++) {
        hits[i] = page->holder->picks.items[page->start + order[i] % BATCH_MAX].hit;
        if (!(plans[i] = plan_for(page, lane, hits[i], err)))
            return false;
    }
    for (PrefetchStep step = PREFETCH_TABLE; step <= PREFETCH_DATA; step++)
        for (size_t i = 0; i < count; i++)
            hit_prefetch(lane->writer, plans[i], hits[i], step);
    for (size_t i = 0; i < count; i++) {
        json_rewind(&lane->hit, (JsonMark){0});
        if (!task_check(page->holder->task, err) ||
            !hit_write(lane->writer, plans[i], hits[i], &lane->hit, err) ||
            !keep(page, order[i] % BATCH_MAX, buf_str(&lane->hit.buf)))
            return false;
    }
    return true;
}

static bool run_lane(void *subject, size_t number, Error *err)
{
    LargePage *page = subject;
    Lane *lane = &page->lanes[number];
    size_t count = page->end - page->start, first;
    while (!page->is_cut_short &&
           (first = atomic_fetch_add(&page->claimed, page->run_hits)) < count) {
        if (!lane->arena)
            open_lane(page, lane);
        if (fetch_run(page, lane, page->order + first, MIN(count - first, page->run_hits), err))
            continue;
        page->is_cut_short = true;
        /* It may have met a huge hit, which each lane must not go on holding room for. */
        buf_free(&lane->hit.buf);
        if (number > 0) {
            arena_free(lane->arena);
            *lane = (Lane){0};
        }
    }
    return true;
}

static void fetch_batch(LargePage *page)
{
    size_t count = page->end - page->start;
    for (size_t place = 0; place < count; place++) {
        const Hit *hit = page->holder->picks.items[page->start + place].hit;
        page->order[place] =
            (int64_t)((((uint64_t)hit->shard << 32 | hit->doc) << PLACE_BITS | place) & INT64_MAX);
    }
    sort_keys(page->order, count, PLACE_BITS, page->order + count);
    page->claimed = page->filled = 0;
    page->is_cut_short = false;
    Error never;
    cpu_parallel(MIN(MIN(MAX(count * page->hit_nanos / LANE_NANOS, 1), count), page->lanes_allowed),
                 run_lane, page, &never);
}

/* How many of the coming hits the slab is likely to hold, with a quarter of it to spare. */
static size_t make_room(LargePage *page, size_t left)
{
    if (page->end == 0)
        return 0;
    size_t each = DIV_CEIL(page->written_bytes, page->end - page->start) * 4 / 3;
    size_t window = page->holder->order->window.bytes;
    size_t count = MIN(MIN(left, (size_t)BATCH_MAX), window / MAX(each, 1));
    Error ignored;
    return count >= MAX(page->run_hits, 2) &&
                   buf_try_reserve(&page->slab, MIN(2 * count * each, window), "<fetch_chunk>",
                                   &ignored)
               ? count
               : 0;
}

static void begin_batch(LargePage *page)
{
    size_t left = page->holder->picks.len - page->next, count = make_room(page, left);
    page->start = page->next;
    page->end = page->next + (count ? count : MIN(left, (size_t)SAMPLE_HITS));
    page->written_bytes = 0;
    memset(page->ready, 0, (page->end - page->start) * sizeof *page->ready);
    if (count)
        fetch_batch(page);
}

bool large_page_write(LargePage *page, JsonWriter *out, Error *err)
{
    if (page->next == page->end)
        begin_batch(page);
    Str ready = page->ready[page->next - page->start];
    const Hit *hit = page->holder->picks.items[page->next++].hit;
    size_t before = out->buf.len;
    if (ready.ptr)
        json_raw(out, ready);
    else if (!hit_write(page->lanes->writer, plan_for(page, page->lanes, hit, err), hit, out, err))
        return false;
    page->written_bytes += out->buf.len - before;
    return true;
}
