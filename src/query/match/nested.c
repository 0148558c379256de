/* A window of parents spans several windows of children, to which a matcher cannot go back. So each
 * window is matched and scored whole, once, and kept. */
#include "query/match/nested.h"
#include "query/match/matchers.h"
#include "segment/level_lift.h"
#include <float.h>

/* Fewer matching children are looked up faster one by one. */
enum { LIFTED_FROM_A_WINDOW = 2 };

typedef struct Tally {
    double scores[WINDOW_DOCS];
    uint32_t counts[WINDOW_DOCS];
} Tally;

typedef struct ParentMatcher {
    Matcher base;
    Matcher *children;
    ChildScores mode;
    const Segment *upper, *lower;
    LevelLink *link;
    uint32_t ranged_window;
    DocRange range;  /* Its children. */
    uint32_t window; /* The one that is kept. */
    WindowBits matches;
    Tally *tally;    /* NULL if unscored. */
    LevelLift *lift; /* In place of `link`, for many unscored children. */
} ParentMatcher;

static DocRange children_of_window(ParentMatcher *matcher, uint32_t window)
{
    uint32_t first = window_base(window);
    uint32_t count = view_window_docs(matcher->base.workspace->segment, window);
    if (matcher->ranged_window != window)
        matcher->range =
            level_descendants(matcher->upper, matcher->lower, (DocRange){first, first + count});
    matcher->ranged_window = window;
    return matcher->range;
}

static uint32_t parents_next_window(Matcher *base, uint32_t from)
{
    ParentMatcher *matcher = (ParentMatcher *)base;
    if (from == matcher->window)
        return from;
    uint32_t first = children_of_window(matcher, from).first;
    if (first >= segment_doc_count(matcher->lower))
        return NO_WINDOW;
    uint32_t window = matcher_next_window(matcher->children, window_of(first));
    if (window >= matcher->children->window_count)
        return NO_WINDOW;
    uint32_t child = MAX(first, window_base(window));
    if (child < matcher->range.end)
        return from;
    return MAX(from, window_of(level_ancestor(matcher->upper, matcher->lower, child)));
}

static void add_scores(ParentMatcher *matcher, const uint32_t *parents, const ScoredDocs *list)
{
    Tally *tally = matcher->tally;
    if (matcher->mode <= CHILDREN_SUM) {
        for (uint32_t i = 0; i < list->count; i++) {
            tally->scores[window_offset(parents[i])] += list->scores[i];
            tally->counts[window_offset(parents[i])]++;
        }
        return;
    }
    /* A least score is kept as the greatest of the negated ones. */
    double sign = matcher->mode == CHILDREN_MIN ? -1 : 1;
    for (uint32_t i = 0; i < list->count; i++) {
        double *best = &tally->scores[window_offset(parents[i])], score = sign * list->scores[i];
        *best = score > *best ? score : *best;
    }
}

/* A script that failed on a hidden document could quote it. */
static void keep_disclosed(const ParentMatcher *matcher, uint32_t window, WindowBits *children)
{
    const WindowBits *disclosed = matcher->children->workspace->segment->disclosed;
    if (disclosed)
        window_and(children, &disclosed[window]);
}

static void lift_children(ParentMatcher *matcher, DocRange range)
{
    for (uint32_t at = window_of(range.first); at <= window_of(range.end - 1); at++) {
        WindowBits all, some;
        doc_range_window(range, at, &all);
        some = all;
        keep_disclosed(matcher, at, &some);
        matcher_next_window(matcher->children, at);
        matcher_match(matcher->children, at, &some);
        level_lift_add(matcher->lift, at, &all, &some);
    }
    level_lift_take(matcher->lift, matcher->window, &matcher->matches);
}

SIMD_CLONES static void add_children(ParentMatcher *matcher, DocRange range, uint32_t window,
                                     ScoredDocs *list)
{
    WindowBits docs;
    doc_range_window(range, window, &docs);
    keep_disclosed(matcher, window, &docs);
    if (matcher->tally) {
        matcher_read(matcher->children, window, NO_FLOOR, &docs, list);
    } else {
        matcher_match(matcher->children, window, &docs);
        list->count = window_list(&docs, list->offsets);
    }
    uint32_t parents[WINDOW_DOCS], count = list->count;
    for (uint32_t i = 0; i < count; i++)
        parents[i] = window_base(window) + list->offsets[i];
    level_link_ancestors(matcher->link, parents, count);
    for (uint32_t i = 0; i < count; i++)
        list->offsets[i] = (uint16_t)window_offset(parents[i]);
    window_from_list(&docs, list->offsets, count);
    window_or(&matcher->matches, &docs);
    if (matcher->tally)
        add_scores(matcher, parents, list);
}

SIMD_CLONES static void tally_start(Tally *tally, double score)
{
    for (size_t i = 0; i < WINDOW_DOCS; i++) {
        tally->scores[i] = score;
        tally->counts[i] = 0;
    }
}

static void load_window(ParentMatcher *matcher, uint32_t window)
{
    matcher->window = window;
    window_clear(&matcher->matches);
    DocRange range = children_of_window(matcher, window);
    if (range.first == range.end)
        return;
    if (matcher->lift) {
        lift_children(matcher, range);
        return;
    }
    if (matcher->tally)
        tally_start(matcher->tally, matcher->mode <= CHILDREN_SUM ? 0 : -INFINITY);
    ScoredDocs *list = &workspace_push(matcher->base.workspace)->list;
    /* The last window of children may serve the next parents too, so it is not moved past. */
    for (uint32_t at = window_of(range.first), last = window_of(range.end - 1); at <= last; at++) {
        at = matcher_next_window(matcher->children, at);
        if (at > last)
            break;
        add_children(matcher, range, at, list);
    }
    workspace_pop(matcher->base.workspace);
}

static void parents_match(Matcher *base, uint32_t window, WindowBits *docs)
{
    ParentMatcher *matcher = (ParentMatcher *)base;
    if (window != matcher->window)
        load_window(matcher, window);
    window_and(docs, &matcher->matches);
}

SIMD_CLONES static void parents_score(Matcher *base, UNUSED uint32_t window, const WindowBits *docs,
                                      ScoredDocs *out)
{
    const ParentMatcher *matcher = (const ParentMatcher *)base;
    const Tally *tally = matcher->tally;
    uint32_t count = out->count = window_list(docs, out->offsets);
    for (uint32_t i = 0; i < count; i++) {
        double score = fabs(tally->scores[out->offsets[i]]);
        out->scores[i] =
            (float)(matcher->mode == CHILDREN_AVG ? score / tally->counts[out->offsets[i]] : score);
    }
}

static float parents_max_score(Matcher *matcher, UNUSED uint32_t window, uint32_t *last_window)
{
    *last_window = matcher->window_count;
    return matcher->ceiling;
}

Matcher *matcher_of_parents(Workspace *workspace, Matcher *children, ChildScores mode)
{
    static const MatcherType type = {.next_window = parents_next_window,
                                     .match = parents_match,
                                     .score = parents_score,
                                     .max_score = parents_max_score};
    if (children->extent == MATCHES_NONE)
        return matcher_none(workspace);
    ParentMatcher *matcher = matcher_create(workspace, &type, sizeof *matcher, children->cost);
    matcher->base.effort = MAX(children->effort, READS_COLUMN);
    matcher->children = children;
    matcher->mode = mode;
    matcher->upper = workspace->segment->segment;
    matcher->lower = children->workspace->segment->segment;
    workspace->joined_docs += segment_doc_count(matcher->lower) + children->workspace->joined_docs;
    matcher->window = matcher->ranged_window = NO_WINDOW;
    matcher->link = level_link_create(workspace->arena);
    level_link_bind(matcher->link, matcher->upper, matcher->lower);
    if (mode == CHILDREN_UNSCORED && segment_parent(matcher->lower) == matcher->upper &&
        children->cost > children->window_count * LIFTED_FROM_A_WINDOW) {
        matcher->lift = arena_alloc_raw(workspace->arena, sizeof(LevelLift));
        level_lift_open(matcher->lift, matcher->link, matcher->lower, workspace->arena);
    }
    if (mode == CHILDREN_UNSCORED)
        return &matcher->base;
    matcher->tally = arena_alloc_raw(workspace->arena, sizeof(Tally));
    double addends = mode == CHILDREN_SUM ? segment_doc_count(matcher->lower) : 1;
    matcher->base.ceiling = bound_of_sum(fmin(children->ceiling * addends, FLT_MAX));
    return &matcher->base;
}

typedef struct DescendantMatcher {
    Matcher base;
    WindowBits *docs;
} DescendantMatcher;

static uint32_t descendants_next_window(Matcher *matcher, uint32_t from)
{
    for (; from < matcher->window_count; from++)
        if (!window_is_empty(&((DescendantMatcher *)matcher)->docs[from]))
            return from;
    return NO_WINDOW;
}

static void descendants_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    window_and(docs, &((DescendantMatcher *)matcher)->docs[window]);
}

Matcher *matcher_of_descendants(Workspace *workspace, Matcher *ancestors)
{
    static const MatcherType type = {.next_window = descendants_next_window,
                                     .match = descendants_match};
    if (ancestors->extent == MATCHES_NONE || workspace->segment->doc_count == 0)
        return matcher_none(workspace);
    const ViewSegment *upper = ancestors->workspace->segment;
    WindowBits *above = arena_array(workspace->arena, WindowBits, ancestors->window_count);
    for (uint32_t window = 0; (window = matcher_next_window(ancestors, window)) != NO_WINDOW;
         window++) {
        view_live_window(upper, window, &above[window]);
        matcher_match(ancestors, window, &above[window]);
    }
    DescendantMatcher *matcher = matcher_create(workspace, &type, sizeof *matcher, ancestors->cost);
    matcher->docs = arena_array(workspace->arena, WindowBits, matcher->base.window_count);
    LevelLink *link = level_link_create(workspace->arena);
    level_link_bind(link, upper->segment, workspace->segment->segment);
    level_link_expand(link, above, matcher->docs);
    return &matcher->base;
}
