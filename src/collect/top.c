/* A candidate is a row of int64s: a rank for each sort key, its document, and its score's bits.
 * Rows compare element by element, in a heap with the worst on top. Ranks of terms hold only within
 * a segment, so a sort on terms turns its rows into hits whenever it leaves one.
 *
 * When collapsing, a row ends with its group. Rows then gather by group, and pass through the heap
 * from time to time, which drops the groups that are out of the running. */
#include "collect/top.h"
#include "collect/groups.h"
#include "collect/ranker.h"
#include <math.h>

/* Below this many documents, reading their keys is cheaper than filtering the packed block. */
enum { NARROW_MIN_DOCS = 48, GROUP_CHANGES_MIN = 32 };
enum { ONE_KEY_STRIDE = 3 };

struct TopCollector {
    TopSpec spec;
    Arena *arena;
    size_t width;  /* The ranks in a row, the document's included. */
    size_t lead;   /* The first of them that differs between documents. */
    size_t stride; /* All the words of a row. */
    bool has_terms;
    bool windowed;        /* Some ranks hold only within a window. */
    bool doc_breaks_ties; /* Of the leading rank. */
    bool presorted;       /* The segment keeps its documents in the order of their rows. */
    Ranker *rankers;
    int64_t **columns; /* For each rank, the values of the window in hand. */

    int64_t *heap;
    size_t len, capacity;
    HitList settled;
    int64_t *row, *after, *worst_settled;
    const int64_t *threshold; /* The row to beat, or NULL while there is room. */

    Ranker group_ranker;
    int64_t *group_column; /* NULL unless collapsing. */
    Groups groups;
    size_t group_changes; /* Since they last passed through the heap. */
};

static const SortKey doc_order = {.source = SORT_BY_DOC};
static const BoundKey doc_key = {.spec = &doc_order, .format = {.kind = VALUE_LONG}};

static bool is_fixed(const TopSpec *spec, size_t key)
{
    return key < spec->plan->sort.len && spec->plan->sort.items[key].source == SORT_BY_SCORE &&
           !spec->scored;
}

static size_t lead_key(const TopSpec *spec)
{
    size_t lead = 0;
    while (is_fixed(spec, lead))
        lead++;
    return lead;
}

TopOrder top_order(const TopSpec *spec)
{
    size_t lead = lead_key(spec);
    const SortKey *key = lead < spec->plan->sort.len ? &spec->plan->sort.items[lead] : &doc_order;
    if (key->source == SORT_BY_SCORE)
        return key->descending ? TOP_BY_SCORE : TOP_UNORDERED;
    if (key->source == SORT_BY_DOC && !key->descending)
        return TOP_BY_DOC;
    return spec->scored || key->script ? TOP_UNORDERED : TOP_BY_BOUNDS;
}

static size_t row_bytes(const TopCollector *top)
{
    return top->stride * sizeof(int64_t);
}

static int64_t *heap_row(const TopCollector *top, size_t at)
{
    return top->heap + at * top->stride;
}

static inline void copy_row(const TopCollector *top, int64_t *to, const int64_t *from)
{
    if (top->stride == ONE_KEY_STRIDE) {
        memmove(to, from, ONE_KEY_STRIDE * sizeof *to);
        return;
    }
    for (size_t i = 0; i < top->stride; i++)
        to[i] = from[i];
}

static inline bool row_before(const TopCollector *top, const int64_t *a, const int64_t *b)
{
    /* Without a branch on the ranks, which no processor could predict. */
    if (top->width == 2)
        return (a[0] < b[0]) | ((a[0] == b[0]) & (a[1] < b[1]));
    for (size_t i = 0; i < top->width; i++)
        if (a[i] != b[i])
            return a[i] < b[i];
    return false;
}

TopCollector *top_create(const TopSpec *spec, Arena *arena)
{
    TopCollector *top = arena_new(arena, TopCollector);
    top->spec = *spec;
    top->arena = arena;
    top->width = spec->plan->sort.len + 1;
    top->stride = top->width + (spec->group ? 2 : 1);
    top->lead = lead_key(spec);
    top->doc_breaks_ties = true;
    top->rankers = arena_array(arena, Ranker, top->width);
    top->columns = arena_array(arena, int64_t *, top->width);
    top->row = arena_alloc(arena, row_bytes(top));
    top->worst_settled = arena_alloc(arena, row_bytes(top));
    top->after = spec->after ? arena_alloc(arena, row_bytes(top)) : NULL;
    for (size_t i = 0; i < top->width; i++) {
        const BoundKey *key = i + 1 < top->width ? &spec->plan->keys[i] : &doc_key;
        ranker_init(&top->rankers[i], key, arena);
        top->has_terms |= value_kind_has_terms(key->format.kind);
        top->windowed |= ranker_is_windowed(&top->rankers[i]);
        if (i > top->lead && (key->spec->source != SORT_BY_DOC || key->spec->descending))
            top->doc_breaks_ties = false;
        if (is_fixed(spec, i))
            top->row[i] = rank_of_score(spec->fixed_score, key->spec->descending);
        else if (i + 1 < top->width || i == top->lead)
            top->columns[i] = arena_alloc_raw(arena, WINDOW_DOCS * sizeof(int64_t));
    }
    if (spec->group) {
        ranker_init(&top->group_ranker, spec->group, arena);
        top->has_terms |= value_kind_has_terms(spec->group->format.kind);
        top->group_column = arena_alloc_raw(arena, WINDOW_DOCS * sizeof(int64_t));
        top->groups = (Groups){.arena = arena, .width = top->stride};
    }
    return top;
}

/* Puts `row` in place of the heap's top. */
static void sift_down(TopCollector *top, const int64_t *row)
{
    size_t at = 0;
    for (size_t child = 1; child < top->len; at = child, child = 2 * child + 1) {
        if (child + 1 < top->len)
            child += row_before(top, heap_row(top, child), heap_row(top, child + 1));
        if (!row_before(top, row, heap_row(top, child)))
            break;
        copy_row(top, heap_row(top, at), heap_row(top, child));
    }
    copy_row(top, heap_row(top, at), row);
}

static void push(TopCollector *top, const int64_t *row)
{
    if (top->len == top->spec.size) {
        sift_down(top, row);
        return;
    }
    if (top->len == top->capacity) {
        size_t capacity = MIN(top->spec.size, top->capacity * 4 + 256);
        top->heap = arena_grow(top->arena, top->heap, top->capacity * row_bytes(top),
                               capacity * row_bytes(top));
        top->capacity = capacity;
    }
    size_t at = top->len++;
    for (; at > 0 && row_before(top, heap_row(top, (at - 1) / 2), row); at = (at - 1) / 2)
        copy_row(top, heap_row(top, at), heap_row(top, (at - 1) / 2));
    copy_row(top, heap_row(top, at), row);
    if (top->len == top->spec.size)
        top->threshold = top->heap;
}

static void move_groups_to_heap(TopCollector *top)
{
    top->len = 0;
    for (size_t i = 0; i < top->groups.len; i++) {
        const int64_t *row = top->groups.rows + i * top->stride;
        if (top->len < top->spec.size || row_before(top, row, top->heap))
            push(top, row);
    }
    groups_clear(&top->groups);
    top->group_changes = 0;
}

static void push_to_group(TopCollector *top, const int64_t *row)
{
    bool is_new;
    int64_t *best = groups_row(&top->groups, row[top->stride - 1], &is_new);
    if (!is_new && !row_before(top, row, best))
        return;
    copy_row(top, best, row);
    bool is_due = ++top->group_changes >= MAX(top->spec.size, (size_t)GROUP_CHANGES_MIN);
    if (top->groups.len < top->spec.size || (top->threshold && !is_due))
        return;
    move_groups_to_heap(top);
    for (size_t i = 0; i < top->len; i++) {
        const int64_t *kept = heap_row(top, i);
        copy_row(top, groups_row(&top->groups, kept[top->stride - 1], &is_new), kept);
    }
}

static void settle(TopCollector *top)
{
    if (top->groups.len)
        move_groups_to_heap(top);
    if (top->len == 0)
        return;
    size_t keys = top->width - 1, value_count = keys + (top->spec.group != NULL);
    HitList hits = {arena_alloc_raw(top->arena, top->len * sizeof(Hit)), top->len};
    SortValue *values = arena_alloc_raw(top->arena, top->len * value_count * sizeof(SortValue));
    while (top->len) {
        size_t place = --top->len;
        SortValue *own = values + place * value_count;
        for (size_t i = 0; i < keys; i++)
            own[i] = ranker_value_of(&top->rankers[i], top->heap[i]);
        if (top->spec.group)
            own[keys] = ranker_value_of(&top->group_ranker, top->heap[top->stride - 1]);
        hits.items[place] = (Hit){own, (float)key_to_double(top->heap[top->width]), top->spec.shard,
                                  (uint32_t)top->heap[keys]};
        sift_down(top, heap_row(top, place));
    }
    top->settled = (top->spec.group ? hit_list_merge_groups : hit_list_merge)(
        top->spec.plan->sort, top->settled, hits, top->spec.size, top->arena);
}

static void rank_values(TopCollector *top, const SortValue *values, int64_t doc, int64_t *row)
{
    /* A value that falls between two ranks comes after all that have the lower one. */
    bool is_exact = true;
    for (size_t i = 0; i + 1 < top->width; i++)
        row[i] = is_exact ? ranker_rank_at_or_before(&top->rankers[i], &values[i], &is_exact)
                          : INT64_MAX;
    row[top->width - 1] = is_exact ? doc : INT64_MAX;
}

static bool is_presorted(const TopCollector *top, const ViewSegment *segment)
{
    SegmentOrder order = segment_order(segment->segment);
    for (size_t i = 0; i < top->width; i++) {
        const SortKey *key = top->rankers[i].key->spec;
        if (key->source == SORT_BY_DOC)
            return i > 0 && !key->descending && i + 2 >= top->width;
        if (i == order.len || !ranker_follows_order(&top->rankers[i], &order.items[i]))
            break;
    }
    return false;
}

/* The row of one document of a presorted segment against `row`: negative if it comes first. */
static int compare_doc(const TopCollector *top, uint32_t window, uint32_t offset,
                       const int64_t *row)
{
    DocBatch batch = {.window = window, .count = 1, .offsets = &window_all_offsets[offset]};
    for (size_t i = 0; i < top->width; i++) {
        int64_t rank;
        ranker_read(&top->rankers[i], &batch, NULL, &rank);
        if (rank != row[i])
            return COMPARE(rank, row[i]);
    }
    return 0;
}

static void rank_limits(TopCollector *top)
{
    if (top->after)
        rank_values(top, top->spec.after, top->spec.after_doc, top->after);
    if (top->settled.len == top->spec.size) {
        const Hit *worst = &top->settled.items[top->settled.len - 1];
        rank_values(top, worst->values, worst->doc, top->worst_settled);
        top->threshold = top->worst_settled;
    }
}

void top_enter_segment(TopCollector *top, const ViewSegment *segment)
{
    if (top->has_terms)
        settle(top);
    if (top->spec.group)
        ranker_enter_segment(&top->group_ranker, segment);
    for (size_t i = 0; i < top->width; i++)
        ranker_enter_segment(&top->rankers[i], segment);
    top->presorted = is_presorted(top, segment);
    rank_limits(top);
}

/* The leading ranks that a document may have and still be kept. */
static KeyRange wanted_ranks(const TopCollector *top)
{
    KeyRange wanted = KEY_RANGE_ALL;
    if (top->after && memcmp(top->after, top->row, top->lead * sizeof(int64_t)) == 0)
        wanted.min = top->after[top->lead];
    if (top->threshold)
        wanted.max = top->threshold[top->lead];
    return wanted;
}

bool top_bound(const TopCollector *top, uint32_t window, int64_t *bound)
{
    KeyRange ranks = ranker_bounds(&top->rankers[top->lead], window);
    int64_t least = top->after ? wanted_ranks(top).min : INT64_MIN;
    *bound = MAX(ranks.min, least);
    if (top->presorted && top->after && ranks.max == least && window != NO_WINDOW) {
        uint32_t last = view_window_docs(top->rankers[0].segment, window) - 1;
        return compare_doc(top, window, last, top->after) > 0;
    }
    return ranks.max >= least;
}

bool top_bounds_compare(const TopCollector *top)
{
    return !value_kind_has_terms(top->rankers[top->lead].key->format.kind);
}

bool top_competes(const TopCollector *top, int64_t bound, uint32_t window)
{
    const int64_t *threshold = top->threshold;
    if (!threshold || bound != threshold[top->lead])
        return !threshold || bound < threshold[top->lead];
    if (top->presorted)
        return compare_doc(top, window, 0, threshold) < 0;
    return !top->doc_breaks_ties ||
           (int64_t)top->rankers[0].segment->base + window_base(window) < threshold[top->width - 1];
}

float top_score_floor(const TopCollector *top)
{
    if (!top->threshold)
        return -INFINITY;
    float worst = (float)key_to_double(~top->threshold[0]);
    return top->doc_breaks_ties ? worst : nextafterf(worst, -INFINITY);
}

/* Lists the documents whose leading rank is wanted, with that rank. */
static uint32_t list_candidates(TopCollector *top, uint32_t window, WindowBits *docs,
                                const float *scores, uint16_t *offsets)
{
    Ranker *ranker = &top->rankers[top->lead];
    KeyRange wanted = wanted_ranks(top);
    bool limited = top->threshold || top->after;
    if (limited && ranker->column && window_population(docs) >= NARROW_MIN_DOCS)
        ranker_narrow(ranker, window, wanted, docs);
    DocBatch batch = {
        .window = window, .count = window_list(docs, offsets), .offsets = offsets, .bits = docs};
    int64_t *ranks = top->columns[top->lead];
    if (batch.count)
        ranker_read(ranker, &batch, scores, ranks);
    if (!limited)
        return batch.count;
    uint32_t kept = 0;
    for (uint32_t i = 0; i < batch.count; i++) {
        int64_t rank = ranks[i];
        offsets[kept] = offsets[i];
        ranks[kept] = rank;
        kept += (rank >= wanted.min) & (rank <= wanted.max);
    }
    return kept;
}

void top_collect(TopCollector *top, uint32_t window, WindowBits *docs, const float *scores)
{
    if (top->windowed) {
        settle(top);
        bool full = top->settled.len == top->spec.size;
        const SortValue *worst = full ? top->settled.items[top->settled.len - 1].values : NULL;
        for (size_t i = 0; i < top->width; i++)
            ranker_enter_window(&top->rankers[i], window, docs, scores, i == 0 ? worst : NULL);
        rank_limits(top);
    }
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    DocBatch batch = {.window = window, .offsets = offsets};
    batch.count = list_candidates(top, window, docs, scores, offsets);
    if (batch.count == 0)
        return;
    size_t keys = top->width - 1;
    for (size_t i = top->lead + 1; i < keys; i++)
        if (top->columns[i])
            ranker_read(&top->rankers[i], &batch, scores, top->columns[i]);
    if (top->group_column)
        ranker_read(&top->group_ranker, &batch, scores, top->group_column);

    /* Where ranks run against the documents, as newest first does, starting at the far end spares
     * the heap from taking each document in turn. */
    const int64_t *lead = top->columns[top->lead];
    bool backwards = lead[batch.count - 1] < lead[0];
    int64_t base = (int64_t)top->rankers[0].segment->base + window_base(window);
    int64_t *row = top->row;
    for (uint32_t n = 0; n < batch.count; n++) {
        uint32_t at = backwards ? batch.count - 1 - n : n;
        if (top->threshold && lead[at] > top->threshold[top->lead])
            continue;
        for (size_t i = top->lead; i < keys; i++)
            if (top->columns[i])
                row[i] = top->columns[i][at];
        row[keys] = base + offsets[at];
        if ((top->threshold && !row_before(top, row, top->threshold)) ||
            (top->after && !row_before(top, top->after, row)))
            continue;
        row[top->width] = key_from_double(scores ? scores[offsets[at]] : top->spec.fixed_score);
        if (top->group_column) {
            row[top->stride - 1] = top->group_column[at];
            push_to_group(top, row);
        } else {
            push(top, row);
        }
    }
}

HitList top_finish(TopCollector *top)
{
    settle(top);
    return top->settled;
}
