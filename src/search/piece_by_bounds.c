/* Ranks by a field: the windows with the best bounds come first, so that the threshold is soon
 * tight and the rest are never matched. A matcher only moves forwards, so windows are matched in
 * rounds of growing size, each in ascending order. */
#include "base/clock.h"
#include "query/matcher.h"
#include "search/piece.h"
#include <stdlib.h>

enum { FIRST_ROUND = 2, ROUND_GROWTH = 4, COSTLY_MATCHER_NANOS = 20000 };

typedef struct Candidate {
    int64_t bound;
    uint32_t at; /* A window, or a slice's position. */
} Candidate;

/* A heap with the best on top. */
typedef struct Queue {
    Candidate *items;
    size_t len;
} Queue;

static bool better(Candidate a, Candidate b)
{
    return a.bound != b.bound ? a.bound < b.bound : a.at < b.at;
}

static void sift_down(Queue *queue, size_t at)
{
    Candidate moving = queue->items[at];
    for (size_t child = 2 * at + 1; child < queue->len; at = child, child = 2 * child + 1) {
        child += child + 1 < queue->len && better(queue->items[child + 1], queue->items[child]);
        if (!better(queue->items[child], moving))
            break;
        queue->items[at] = queue->items[child];
    }
    queue->items[at] = moving;
}

static void queue_order(Queue *queue)
{
    for (size_t at = queue->len / 2; at-- > 0;)
        sift_down(queue, at);
}

/* Popped candidates gather behind the heap, the best one last. */
static Candidate queue_pop(Queue *queue)
{
    Candidate best = queue->items[0];
    queue->items[0] = queue->items[--queue->len];
    sift_down(queue, 0);
    return queue->items[queue->len] = best;
}

typedef struct Ranking {
    Piece *piece;
    Slice *slice;
    Queue queue;
    uint32_t matcher_at; /* The first window that the matcher may still be asked about. */
    bool *pending;       /* By window: to be matched in this round. */
    bool costly;         /* A matcher takes long to make, so the next round is the last. */
    size_t passed_over;  /* Windows that the matcher ruled out without reading them. */
} Ranking;

static void queue_windows(Ranking *ranking)
{
    const Slice *slice = ranking->slice;
    const TopCollector *top = ranking->piece->top;
    Queue *queue = &ranking->queue;
    queue->items =
        arena_alloc_raw(ranking->piece->arena, (slice->end - slice->from) * sizeof(Candidate));
    for (uint32_t window = slice->from; window < slice->end; window++) {
        bool known_empty = window < slice->scanned_end &&
                           !(slice->scanned && slice->scanned[window - slice->from]);
        int64_t bound;
        if (!known_empty && top_bound(top, window, &bound) && top_competes(top, bound, window))
            queue->items[queue->len++] = (Candidate){bound, window};
    }
    queue_order(queue);
}

static bool rewind_matcher(Ranking *ranking, uint32_t window, Error *err)
{
    if (ranking->slice->matcher && window >= ranking->matcher_at)
        return true;
    int64_t start = clock_nanos();
    bool ok = piece_restart_matcher(ranking->piece, ranking->slice, err);
    ranking->costly = clock_nanos() - start > COSTLY_MATCHER_NANOS;
    return ok;
}

/* Matches the pending windows, which lie in [first, last]. */
static bool match_pending(Ranking *ranking, uint32_t first, uint32_t last, Error *err)
{
    Piece *piece = ranking->piece;
    Slice *slice = ranking->slice;
    if (!rewind_matcher(ranking, first, err))
        return false;
    uint32_t next_match = 0;
    for (uint32_t window = first; window <= last; window++) {
        if (!ranking->pending[window - slice->from])
            continue;
        ranking->pending[window - slice->from] = false;
        if (next_match <= window)
            next_match = matcher_next_window(slice->matcher, window);
        ranking->passed_over += next_match != window;
        if (next_match != window || piece->result->timed_out)
            continue;
        if (!piece_check(piece, err))
            return false;
        WindowBits docs;
        if (piece_match(piece, slice, window, &docs))
            slice->scanned[window - slice->from] = arena_copy(piece->arena, &docs, sizeof docs);
    }
    ranking->matcher_at = MAX(last + 1, next_match);
    return true;
}

static bool run_round(Ranking *ranking, size_t size, Error *err)
{
    Piece *piece = ranking->piece;
    Slice *slice = ranking->slice;
    Queue *queue = &ranking->queue;
    size_t end = queue->len;
    uint32_t first = NO_WINDOW, last = 0;
    while (queue->len && end - queue->len < size &&
           top_competes(piece->top, queue->items[0].bound, queue->items[0].at)) {
        uint32_t window = queue_pop(queue).at;
        if (window < slice->scanned_end)
            continue;
        ranking->pending[window - slice->from] = true;
        first = MIN(first, window);
        last = MAX(last, window);
    }
    if (first != NO_WINDOW && !match_pending(ranking, first, last, err))
        return false;
    for (size_t i = end; i-- > queue->len;) {
        Candidate candidate = queue->items[i];
        const WindowBits *matches = slice->scanned[candidate.at - slice->from];
        if (!matches || !top_competes(piece->top, candidate.bound, candidate.at))
            continue;
        WindowBits docs = *matches;
        top_collect(piece->top, candidate.at, &docs, NULL);
    }
    return piece_check(piece, err);
}

/* Where the query leaves most windows empty, asking it which is cheaper than ranking them all. */
static bool drop_unmatched(Ranking *ranking, Error *err)
{
    Slice *slice = ranking->slice;
    if (!piece_restart_matcher(ranking->piece, slice, err))
        return false;
    bool *may_match = arena_array(ranking->piece->arena, bool, slice->end - slice->from);
    for (uint32_t window = slice->from;
         (window = matcher_next_window(slice->matcher, window)) < slice->end; window++)
        may_match[window - slice->from] = true;
    ranking->matcher_at = NO_WINDOW;
    Queue *queue = &ranking->queue;
    size_t kept = 0;
    for (size_t i = 0; i < queue->len; i++)
        if (may_match[queue->items[i].at - slice->from])
            queue->items[kept++] = queue->items[i];
    queue->len = kept;
    queue_order(queue);
    return true;
}

static bool rank_slice(Piece *piece, Slice *slice, Error *err)
{
    Ranking ranking = {.piece = piece, .slice = slice, .matcher_at = slice->scanned_end};
    queue_windows(&ranking);
    if (!slice->scanned)
        slice->scanned = arena_array(piece->arena, const WindowBits *, slice->end - slice->from);
    ranking.pending = arena_array(piece->arena, bool, slice->end - slice->from);
    const Queue *queue = &ranking.queue;
    for (size_t size = FIRST_ROUND;
         queue->len && top_competes(piece->top, queue->items[0].bound, queue->items[0].at);
         size *= ROUND_GROWTH) {
        bool is_sparse = size == (size_t)FIRST_ROUND * ROUND_GROWTH * ROUND_GROWTH &&
                         !ranking.costly && ranking.passed_over > size / ROUND_GROWTH / 2;
        if ((is_sparse && !drop_unmatched(&ranking, err)) ||
            !run_round(&ranking, ranking.costly ? queue->len : size, err))
            return false;
    }
    return true;
}

bool piece_rank_by_bounds(Piece *piece, Error *err)
{
    Queue slices = {arena_array(piece->arena, Candidate, piece->slices.len), piece->slices.len};
    for (uint32_t i = 0; i < slices.len; i++) {
        slices.items[i].at = i;
        if (top_bounds_compare(piece->top)) {
            top_enter_segment(piece->top, piece->slices.items[i].segment);
            top_bound(piece->top, NO_WINDOW, &slices.items[i].bound);
        }
    }
    queue_order(&slices);
    while (slices.len) {
        Slice *slice = &piece->slices.items[queue_pop(&slices).at];
        int64_t bound;
        top_enter_segment(piece->top, slice->segment);
        if (top_bound(piece->top, NO_WINDOW, &bound) && top_competes(piece->top, bound, 0) &&
            !rank_slice(piece, slice, err))
            return false;
    }
    return true;
}
