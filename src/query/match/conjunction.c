/* All of some clauses and none of others. Each clause narrows what the cheaper ones have left. */
#include "query/match/joint_bound.h"
#include "query/match/series.h"
#include <stdlib.h>

typedef struct Conjunction {
    Matcher base;
    Conjunct *parts; /* Cheapest first. */
    size_t count;
    Matcher *only_scorer; /* NULL unless exactly one part scores. */
    JointBound joint;
} Conjunction;

static uint32_t conjunction_next_window(Matcher *matcher, uint32_t from)
{
    Conjunction *all = (Conjunction *)matcher;
    for (size_t i = 0; i < all->count && from != NO_WINDOW;) {
        Conjunct *part = &all->parts[i];
        uint32_t next =
            part->occur == OCCUR_MUST_NOT ? from : matcher_next_window(part->matcher, from);
        i = next == from || i == 0 ? i + 1 : 0;
        from = next;
    }
    return from;
}

/* False when nothing is left. */
static bool narrow(const Conjunct *part, uint32_t window, WindowBits *docs)
{
    if (part->occur != OCCUR_MUST_NOT) {
        matcher_match(part->matcher, window, docs);
    } else if (matcher_next_window(part->matcher, window) == window) {
        WindowBits excluded = *docs;
        matcher_match(part->matcher, window, &excluded);
        window_and_not(docs, &excluded);
    }
    return !window_is_empty(docs);
}

SIMD_CLONES static void conjunction_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    Conjunction *all = (Conjunction *)matcher;
    for (size_t i = 0; i < all->count && narrow(&all->parts[i], window, docs); i++)
        continue;
}

static void conjunction_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                              ScoredDocs *out)
{
    Conjunction *all = (Conjunction *)matcher;
    if (all->only_scorer) {
        matcher_score_list(all->only_scorer, window, docs, out);
        return;
    }
    /* Every part lists the same documents, so these sums go by rank and not by offset. */
    double *sums = workspace_push(matcher->workspace)->sums;
    memset(sums, 0, window_population(docs) * sizeof *sums);
    for (Conjunct *part = all->parts; part < all->parts + all->count; part++) {
        if (part->occur != OCCUR_MUST)
            continue;
        matcher_score_list(part->matcher, window, docs, out);
        for (size_t i = 0, count = out->count; i < count; i++)
            sums[i] += out->scores[i];
    }
    for (size_t i = 0, count = out->count; i < count; i++)
        out->scores[i] = (float)sums[i];
    workspace_pop(matcher->workspace);
}

/* Of the parts from `first` on. */
static double sum_of_bounds(Conjunction *all, size_t first, uint32_t window, uint32_t *last_window)
{
    double sum = 0;
    for (Conjunct *part = all->parts + first; part < all->parts + all->count; part++) {
        if (part->occur != OCCUR_MUST)
            continue;
        uint32_t last;
        sum += matcher_max_score(part->matcher, window, &last);
        *last_window = MIN(*last_window, last);
    }
    return sum;
}

static float conjunction_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    Conjunction *all = (Conjunction *)matcher;
    float plain = bound_of_sum(sum_of_bounds(all, 0, window, last_window));
    return joint_bound_tighten(&all->joint, window, true, plain);
}

/* The one scorer prunes by itself, at its place among the filters. */
static void read_filtered(Conjunction *all, uint32_t window, float floor, WindowBits *docs,
                          ScoredDocs *out)
{
    Conjunct *part = all->parts, *end = all->parts + all->count;
    for (; part->occur != OCCUR_MUST; part++)
        if (!narrow(part, window, docs))
            return;
    matcher_read(part->matcher, window, floor, docs, out);
    if (++part == end || out->count == 0)
        return;
    scored_docs_to_bits(out, docs);
    while (part < end && narrow(part, window, docs))
        part++;
    scored_docs_keep_among(out, docs);
}

/* Adds a part's scores to the sums, and drops what even `rest` cannot lift over the floor. */
static void add_and_prune(ScoredDocs *list, double *sums, bool first, double rest, float floor)
{
    uint32_t kept = 0;
    for (uint32_t i = 0, count = list->count; i < count; i++) {
        uint16_t offset = list->offsets[i];
        double sum = sums[offset] = (first ? 0 : sums[offset]) + list->scores[i];
        list->offsets[kept] = offset;
        list->scores[kept] = (float)sum;
        kept += bound_of_sum(sum + rest) > floor;
    }
    list->count = kept;
}

/* Intersects first, which is cheaper than scoring. Positions wait for the documents that are still
 * in the running after the other parts have scored. */
static void read_summed(Conjunction *all, uint32_t window, float floor, WindowBits *docs,
                        ScoredDocs *out)
{
    size_t matched = 0;
    for (; matched < all->count && all->parts[matched].matcher->effort < READS_POSITIONS; matched++)
        if (!narrow(&all->parts[matched], window, docs))
            return;
    uint32_t last = window;
    double total = floor < 0 ? 0 : sum_of_bounds(all, 0, window, &last), rest = total;
    double *sums = workspace_push(all->base.workspace)->sums;
    bool first = true;
    for (size_t i = 0; i < all->count && !window_is_empty(docs); i++) {
        Conjunct *part = &all->parts[i];
        if (part->occur == OCCUR_MUST) {
            float bound = floor < 0 ? 0 : matcher_max_score(part->matcher, window, &last);
            if (i < matched && !part->matcher->type->read)
                matcher_score_list(part->matcher, window, docs, out);
            else
                matcher_read(part->matcher, window, floor_less(floor, sum_without(total, bound)),
                             docs, out);
            rest -= bound;
            /* The margin covers what the subtractions have rounded away. */
            add_and_prune(out, sums, first, rest + total * 1e-11, floor);
            scored_docs_to_bits(out, docs);
            first = false;
        } else if (i >= matched) {
            narrow(part, window, docs);
            scored_docs_keep_among(out, docs);
        }
    }
    workspace_pop(all->base.workspace);
}

static void conjunction_read(Matcher *matcher, uint32_t window, float floor,
                             const WindowBits *wanted, ScoredDocs *out)
{
    Conjunction *all = (Conjunction *)matcher;
    WindowBits docs = *wanted;
    (all->only_scorer ? read_filtered : read_summed)(all, window, floor, &docs, out);
}

static uint32_t conjunction_next_contender(Matcher *matcher, uint32_t from, uint32_t end,
                                           float floor)
{
    Matcher *scorer = ((Conjunction *)matcher)->only_scorer;
    return scorer ? matcher_next_window_above(scorer, from, end, floor) : from;
}

static const MatcherType conjunction_type = {.next_window = conjunction_next_window,
                                             .match = conjunction_match,
                                             .score = conjunction_score,
                                             .max_score = conjunction_max_score,
                                             .read = conjunction_read,
                                             .next_contender = conjunction_next_contender};

/* About how many documents get past the part. */
static uint32_t survivors(const Conjunct *part)
{
    const Matcher *matcher = part->matcher;
    return part->occur == OCCUR_MUST_NOT ? matcher->workspace->segment->doc_count - matcher->cost
                                         : matcher->cost;
}

static int compare_parts(const void *left, const void *right)
{
    const Conjunct *a = left, *b = right;
    if (a->matcher->effort != b->matcher->effort)
        return COMPARE(a->matcher->effort, b->matcher->effort);
    return COMPARE(survivors(a), survivors(b));
}

/* Makes one part of the first two, if they suit a sieve. Returns the number of parts. */
static size_t fuse_first_parts(const Workspace *workspace, Conjunct *parts, size_t count)
{
    if (count < 2 || workspace->series || parts[0].occur != OCCUR_FILTER ||
        parts[1].occur != OCCUR_FILTER)
        return count;
    Matcher *sieve = matcher_of_sieve(parts[0].matcher, parts[1].matcher);
    if (!sieve)
        return count;
    parts[0].matcher = sieve;
    memmove(parts + 1, parts + 2, (count - 2) * sizeof *parts);
    return count - 1;
}

Matcher *matcher_of_conjunction(Workspace *workspace, Conjunct *parts, size_t count)
{
    size_t kept = 0;
    for (size_t i = 0; i < count; i++) {
        MatchExtent extent = parts[i].matcher->extent;
        bool negated = parts[i].occur == OCCUR_MUST_NOT;
        if (extent == (negated ? MATCHES_ALL : MATCHES_NONE))
            return matcher_none(workspace);
        if (extent == MATCHES_SOME || parts[i].occur == OCCUR_MUST)
            parts[kept++] = parts[i];
    }
    if (kept == 0)
        return matcher_all(workspace);
    qsort(parts, kept, sizeof *parts, compare_parts);
    kept = fuse_first_parts(workspace, parts, kept);
    if (kept == 1 && parts[0].occur != OCCUR_MUST_NOT)
        return parts[0].matcher;

    Conjunction *all = matcher_create(workspace, &conjunction_type, sizeof *all, UINT32_MAX);
    all->parts = parts;
    all->count = kept;
    all->base.by_series = series_filter_of_conjuncts(workspace, parts, kept);
    all->base.effort = parts[kept - 1].matcher->effort;
    double ceiling = 0;
    size_t scorers = 0;
    for (Conjunct *part = parts; part < parts + kept; part++) {
        all->base.cost = MIN(all->base.cost, survivors(part));
        if (part->occur == OCCUR_MUST) {
            ceiling += part->matcher->ceiling;
            joint_bound_add(&all->joint, part->matcher);
            all->only_scorer = scorers++ ? NULL : part->matcher;
        }
    }
    all->base.ceiling = bound_of_sum(ceiling);
    return &all->base;
}
