/* Some of several clauses, scored by their sum or by the best of them.
 *
 * Top-k uses MaxScore in each window. The clauses with the lowest bounds, as many as together stay
 * under the floor, are optional: they are only asked about documents that the essential clauses
 * found, and only while those can still pass. */
#include "query/match/joint_bound.h"
#include "query/match/series.h"
#include <float.h>
#include <stdlib.h>

/* Scores, or bounds on them, before they are combined. */
typedef struct Tally {
    double sum;
    float best;
} Tally;

typedef struct RankedPart {
    Matcher *matcher;
    float bound;
    Tally up_to; /* Of this part and those before it. */
} RankedPart;

typedef struct Disjunction {
    Matcher base;
    Matcher **parts; /* With scores by rising ceiling, otherwise cheapest first. */
    size_t count;
    DisjunctionRule rule;
    /* Only with scores. */
    WindowBits *matches; /* Each part's, in the window last matched. */
    RankedPart *ranked;
    size_t first_essential; /* By the ceilings. */
    Tally optional_ceiling;
    JointBound joint;
} Disjunction;

enum { COUNTER_BITS = 32, INSERTION_SORT_MAX = 16 };

static inline Tally tally_add(Tally tally, float score)
{
    score = MIN(score, FLT_MAX);
    return (Tally){tally.sum + score, MAX(tally.best, score)};
}

static inline double combine(Tally tally, float tie_breaker)
{
    return tie_breaker == 1 ? tally.sum : tally.best + (tally.sum - tally.best) * tie_breaker;
}

static inline float bound_of(const Disjunction *any, Tally tally)
{
    return bound_of_sum(combine(tally, any->rule.tie_breaker));
}

static uint32_t first_window_among(Matcher **parts, size_t count, uint32_t from)
{
    uint32_t first = NO_WINDOW;
    for (size_t i = 0; i < count && first > from; i++) {
        uint32_t next = matcher_next_window(parts[i], from);
        first = MIN(first, next);
    }
    return first;
}

static uint32_t disjunction_next_window(Matcher *matcher, uint32_t from)
{
    Disjunction *any = (Disjunction *)matcher;
    for (;; from++) {
        from = first_window_among(any->parts, any->count, from);
        if (from == NO_WINDOW || any->rule.min_match == 1)
            return from;
        size_t present = 0;
        for (size_t i = 0; i < any->count; i++)
            present += matcher_next_window(any->parts[i], from) == from;
        if (present >= any->rule.min_match)
            return from;
    }
}

/* A counter for each document, stored a bit plane at a time. They start so that the wanted number
 * of increments carries out of the top plane. */
typedef struct Counters {
    unsigned bits;
    WindowBits planes[COUNTER_BITS];
} Counters;

static void counters_start(Counters *counters, uint32_t wanted)
{
    counters->bits = wanted > 1 ? 32 - (unsigned)__builtin_clz(wanted - 1) : 0;
    for (unsigned bit = 0; bit < counters->bits; bit++)
        memset(&counters->planes[bit], -wanted >> bit & 1 ? 0xff : 0, sizeof(WindowBits));
}

/* Leaves in `docs` those whose counters carried. */
static void counters_increment(Counters *counters, WindowBits *docs)
{
    for (unsigned bit = 0; bit < counters->bits; bit++) {
        for (int i = 0; i < WINDOW_WORDS; i++) {
            uint64_t plane = counters->planes[bit].words[i];
            counters->planes[bit].words[i] = plane ^ docs->words[i];
            docs->words[i] &= plane;
        }
    }
}

SIMD_CLONES static void disjunction_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    Disjunction *any = (Disjunction *)matcher;
    Counters counters;
    counters_start(&counters, any->rule.min_match);
    WindowBits undecided = *docs;
    window_clear(docs);
    for (size_t i = 0; i < any->count; i++) {
        if (matcher_next_window(any->parts[i], window) != window)
            continue;
        WindowBits found = undecided;
        matcher_match(any->parts[i], window, &found);
        if (any->matches)
            any->matches[i] = found;
        counters_increment(&counters, &found);
        window_or(docs, &found);
        if (!any->matches) {
            window_and_not(&undecided, &found);
            if (window_is_empty(&undecided))
                break;
        }
    }
}

/* The barrier keeps these vector stores from becoming one slow `rep stos`. */
static inline void clear_lines(void *bytes, size_t size)
{
#pragma GCC unroll 4
    for (size_t at = 0; at < size; at += 64) {
        memset((char *)bytes + at, 0, 64);
        __asm__ volatile("" ::: "memory");
    }
}

static inline void tallies_clear_all(const Disjunction *any, Frame *frame)
{
    clear_lines(frame->sums, sizeof frame->sums);
    if (any->rule.tie_breaker != 1)
        clear_lines(frame->maxes, sizeof frame->maxes);
}

static void tallies_clear(const Disjunction *any, Frame *frame, const ScoredDocs *list)
{
    if (list->count > WINDOW_DOCS / 8)
        memset(frame->sums, 0, sizeof frame->sums);
    else
        for (uint32_t i = 0; i < list->count; i++)
            frame->sums[list->offsets[i]] = 0;
    if (any->rule.tie_breaker != 1)
        for (uint32_t i = 0; i < list->count; i++)
            frame->maxes[list->offsets[i]] = 0;
}

static void tallies_add(const Disjunction *any, Frame *frame, const ScoredDocs *list)
{
#pragma GCC unroll 4
    for (uint32_t i = 0; i < list->count; i++)
        frame->sums[list->offsets[i]] += list->scores[i];
    if (any->rule.tie_breaker != 1)
        for (uint32_t i = 0; i < list->count; i++)
            frame->maxes[list->offsets[i]] = MAX(frame->maxes[list->offsets[i]], list->scores[i]);
}

SIMD_CLONES static void list_sums(const double *sums, double extra, double margin,
                                  const uint16_t *offsets, size_t count, float *restrict scores)
{
    for (size_t i = 0; i < count; i++)
        scores[i] = (float)((sums[offsets[i]] + extra) * margin);
}

/* Scores the listed documents as if each also had `extra`. */
static void tallies_score(const Disjunction *any, const Frame *frame, Tally extra, ScoredDocs *list)
{
    float tie_breaker = any->rule.tie_breaker;
    double margin = extra.sum > 0 ? BOUND_MARGIN : 1;
    if (tie_breaker == 1) {
        list_sums(frame->sums, extra.sum, margin, list->offsets, list->count, list->scores);
        return;
    }
    for (size_t i = 0, count = list->count; i < count; i++) {
        uint16_t offset = list->offsets[i];
        Tally tally = {frame->sums[offset] + extra.sum, MAX(frame->maxes[offset], extra.best)};
        list->scores[i] = (float)(combine(tally, tie_breaker) * margin);
    }
}

static void disjunction_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                              ScoredDocs *out)
{
    Disjunction *any = (Disjunction *)matcher;
    Frame *frame = workspace_push(matcher->workspace);
    out->count = window_list(docs, out->offsets);
    tallies_clear(any, frame, out);
    for (size_t i = 0; i < any->count; i++) {
        if (any->parts[i]->next != window)
            continue;
        window_and(&any->matches[i], docs);
        if (window_is_empty(&any->matches[i]))
            continue;
        matcher_score_list(any->parts[i], window, &any->matches[i], &frame->list);
        tallies_add(any, frame, &frame->list);
    }
    tallies_score(any, frame, (Tally){0}, out);
    workspace_pop(matcher->workspace);
}

static float disjunction_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    Disjunction *any = (Disjunction *)matcher;
    Tally tally = {0};
    for (size_t i = 0; i < any->count; i++) {
        uint32_t last;
        tally = tally_add(tally, matcher_max_score(any->parts[i], window, &last));
        *last_window = MIN(*last_window, last);
    }
    return joint_bound_tighten(&any->joint, window, false, bound_of(any, tally));
}

static int compare_ranked(const void *a, const void *b)
{
    return COMPARE(((const RankedPart *)a)->bound, ((const RankedPart *)b)->bound);
}

/* Lists the parts that are present in the window by rising bound, and returns their number. */
static size_t rank_parts(Disjunction *any, uint32_t window, float floor)
{
    RankedPart *ranked = any->ranked;
    size_t count = 0;
    for (size_t i = 0; i < any->count; i++) {
        Matcher *part = any->parts[i];
        if (matcher_next_window(part, window) != window)
            continue;
        uint32_t last;
        float bound = floor < 0 ? part->ceiling : matcher_max_score(part, window, &last);
        size_t at = count++;
        for (; count <= INSERTION_SORT_MAX && at > 0 && ranked[at - 1].bound > bound; at--)
            ranked[at] = ranked[at - 1];
        ranked[at] = (RankedPart){.matcher = part, .bound = bound};
    }
    if (count > INSERTION_SORT_MAX && floor >= 0)
        qsort(ranked, count, sizeof *ranked, compare_ranked);
    Tally tally = {0};
    for (size_t i = 0; i < count; i++)
        ranked[i].up_to = tally = tally_add(tally, ranked[i].bound);
    return count;
}

/* A part may drop a document whose total it cannot change, or cannot lift over the floor. */
static float part_floor(const Disjunction *any, const RankedPart *part, Tally all, float floor)
{
    return any->rule.tie_breaker == 0 ? floor
                                      : floor_less(floor, sum_without(all.sum, part->bound));
}

/* Lists and tallies what the parts from `first` up to `count` find. */
SIMD_CLONES static void read_essential(Disjunction *any, size_t first, size_t count,
                                       uint32_t window, float floor, const WindowBits *wanted,
                                       Frame *frame, ScoredDocs *out)
{
    Tally all = any->ranked[count - 1].up_to;
    if (first + 1 == count) {
        const RankedPart *part = &any->ranked[first];
        matcher_read(part->matcher, window, part_floor(any, part, all, floor), wanted, out);
        tallies_clear(any, frame, out);
        tallies_add(any, frame, out);
        return;
    }
    WindowBits found = {0};
    bool cleared = false;
    for (const RankedPart *part = any->ranked + first; part < any->ranked + count; part++) {
        matcher_read(part->matcher, window, part_floor(any, part, all, floor), wanted, out);
        if (out->count == 0)
            continue;
        if (!cleared) {
            tallies_clear_all(any, frame);
            cleared = true;
        }
        tallies_add(any, frame, out);
        WindowBits own;
        scored_docs_to_bits(out, &own);
        window_or(&found, &own);
    }
    out->count = cleared ? window_list(&found, out->offsets) : 0;
}

/* A part is required once all the others together cannot pass the floor. Intersecting two or more
 * of those is cheaper than scoring one. False if `docs` is not narrowed. */
static bool keep_required(Disjunction *any, size_t count, uint32_t window, float floor,
                          const WindowBits *wanted, WindowBits *docs)
{
    double all = any->ranked[count - 1].up_to.sum;
    size_t first = count;
    while (first > 0 && any->ranked[first - 1].matcher->effort == READS_POSTINGS &&
           bound_of_sum(sum_without(all, any->ranked[first - 1].bound)) <= floor)
        first--;
    if (count - first < 2)
        return false;
    *docs = *wanted;
    for (size_t i = count; i-- > first && !window_is_empty(docs);)
        matcher_match(any->ranked[i].matcher, window, docs);
    return true;
}

SIMD_CLONES static void disjunction_read(Matcher *matcher, uint32_t window, float floor,
                                         const WindowBits *wanted, ScoredDocs *out)
{
    Disjunction *any = (Disjunction *)matcher;
    WindowBits matches;
    if (any->rule.min_match > 1) {
        if (matcher->effort == READS_POSITIONS) {
            matcher_read_plainly(matcher, window, wanted, out);
            return;
        }
        matches = *wanted;
        disjunction_match(matcher, window, &matches);
        if (window_is_empty(&matches))
            return;
        wanted = &matches;
    }
    size_t count = rank_parts(any, window, floor), optional = 0;
    while (optional < count && bound_of(any, any->ranked[optional].up_to) <= floor)
        optional++;
    if (optional == count)
        return;
    if (count == 1) {
        matcher_read(any->ranked[0].matcher, window, floor, wanted, out);
        return;
    }
    if (keep_required(any, count, window, floor, wanted, &matches)) {
        if (window_is_empty(&matches))
            return;
        wanted = &matches;
    }
    Frame *frame = workspace_push(matcher->workspace);
    read_essential(any, optional, count, window, floor, wanted, frame, out);
    /* When only the best score counts, an optional part cannot change one that passes. */
    while (any->rule.tie_breaker > 0 && optional > 0) {
        const RankedPart *part = &any->ranked[--optional];
        tallies_score(any, frame, part->up_to, out);
        scored_docs_keep_above(out, floor);
        if (out->count == 0)
            break;
        WindowBits contenders;
        scored_docs_to_bits(out, &contenders);
        matcher_read(part->matcher, window, NO_FLOOR, &contenders, &frame->list);
        tallies_add(any, frame, &frame->list);
    }
    tallies_score(any, frame, (Tally){0}, out);
    /* A document that some part dropped has too low a score here, and must not be seen. */
    scored_docs_keep_above(out, floor);
    workspace_pop(matcher->workspace);
}

static uint32_t disjunction_next_contender(Matcher *matcher, uint32_t from, UNUSED uint32_t end,
                                           float floor)
{
    Disjunction *any = (Disjunction *)matcher;
    for (; any->first_essential < any->count; any->first_essential++) {
        Tally more = tally_add(any->optional_ceiling, any->parts[any->first_essential]->ceiling);
        if (bound_of(any, more) > floor)
            break;
        any->optional_ceiling = more;
    }
    return first_window_among(any->parts + any->first_essential, any->count - any->first_essential,
                              from);
}

static const MatcherType disjunction_type = {.next_window = disjunction_next_window,
                                             .match = disjunction_match,
                                             .score = disjunction_score,
                                             .max_score = disjunction_max_score,
                                             .read = disjunction_read,
                                             .next_contender = disjunction_next_contender};

static int compare_ceilings(const void *a, const void *b)
{
    return COMPARE((*(Matcher *const *)a)->ceiling, (*(Matcher *const *)b)->ceiling);
}

/* The part that settles most documents for least effort comes first. */
static int compare_yields(const void *left, const void *right)
{
    const Matcher *a = *(Matcher *const *)left, *b = *(Matcher *const *)right;
    return a->effort != b->effort ? COMPARE(a->effort, b->effort) : COMPARE(b->cost, a->cost);
}

Matcher *matcher_of_disjunction(Workspace *workspace, Matcher **parts, size_t count,
                                DisjunctionRule rule, bool scored)
{
    size_t kept = 0, everywhere = 0;
    uint64_t cost = 0;
    MatchEffort effort = READS_POSTINGS;
    Tally ceiling = {0};
    for (size_t i = 0; i < count; i++) {
        Matcher *part = parts[i];
        if (part->extent == MATCHES_NONE)
            continue;
        parts[kept++] = part;
        everywhere += part->extent == MATCHES_ALL;
        cost += part->cost;
        effort = MAX(effort, part->effort);
        ceiling = tally_add(ceiling, part->ceiling);
    }
    if (kept < rule.min_match)
        return matcher_none(workspace);
    if (kept == 1)
        return parts[0];
    if (everywhere >= rule.min_match && !scored)
        return matcher_all(workspace);
    qsort(parts, kept, sizeof(Matcher *), scored ? compare_ceilings : compare_yields);

    Disjunction *any =
        matcher_create(workspace, &disjunction_type, sizeof *any, cost / MAX(rule.min_match, 1U));
    any->parts = parts;
    any->count = kept;
    any->rule = rule;
    any->base.by_series = series_filter_of_options(workspace, parts, kept, rule.min_match);
    any->base.extent = everywhere >= rule.min_match ? MATCHES_ALL : MATCHES_SOME;
    for (size_t i = 0; rule.min_match == 1 && i < kept; i++)
        any->base.fewest = MAX(any->base.fewest, parts[i]->fewest);
    any->base.effort = effort;
    any->base.ceiling = bound_of(any, ceiling);
    if (scored) {
        any->matches = arena_alloc_raw(workspace->arena, kept * sizeof *any->matches);
        any->ranked = arena_alloc_raw(workspace->arena, kept * sizeof *any->ranked);
    }
    for (size_t i = 0; scored && rule.tie_breaker == 1 && i < kept; i++)
        joint_bound_add(&any->joint, parts[i]);
    return &any->base;
}
