/* Matchers that read nothing from the segment. */
#include "query/match/matchers.h"

static uint32_t none_next_window(UNUSED Matcher *matcher, UNUSED uint32_t from)
{
    return NO_WINDOW;
}

static void none_match(UNUSED Matcher *matcher, UNUSED uint32_t window, WindowBits *docs)
{
    window_clear(docs);
}

Matcher *matcher_none(Workspace *workspace)
{
    static const MatcherType type = {.next_window = none_next_window, .match = none_match};
    Matcher *matcher = matcher_create(workspace, &type, sizeof *matcher, 0);
    matcher->extent = MATCHES_NONE;
    matcher->next = NO_WINDOW;
    return matcher;
}

static uint32_t all_next_window(UNUSED Matcher *matcher, uint32_t from)
{
    return from;
}

static void all_match(UNUSED Matcher *matcher, UNUSED uint32_t window, UNUSED WindowBits *docs)
{
}

Matcher *matcher_all(Workspace *workspace)
{
    static const MatcherType type = {.next_window = all_next_window, .match = all_match};
    Matcher *matcher = matcher_create(workspace, &type, sizeof *matcher, UINT32_MAX);
    matcher->extent = MATCHES_ALL;
    return matcher;
}

/* Its score is its ceiling. */
typedef struct ConstantMatcher {
    Matcher base;
    Matcher *inner;
} ConstantMatcher;

static uint32_t constant_next_window(Matcher *matcher, uint32_t from)
{
    return matcher_next_window(((ConstantMatcher *)matcher)->inner, from);
}

static void constant_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    matcher_match(((ConstantMatcher *)matcher)->inner, window, docs);
}

static void constant_score(Matcher *matcher, UNUSED uint32_t window, const WindowBits *docs,
                           ScoredDocs *out)
{
    float score = matcher->ceiling;
    uint32_t count = out->count = window_list(docs, out->offsets);
    for (uint32_t i = 0; i < count; i++)
        out->scores[i] = score;
}

static float constant_max_score(Matcher *matcher, UNUSED uint32_t window, uint32_t *last_window)
{
    *last_window = matcher->window_count;
    return matcher->ceiling;
}

Matcher *matcher_with_constant_score(Matcher *inner, float score)
{
    static const MatcherType type = {.next_window = constant_next_window,
                                     .match = constant_match,
                                     .score = constant_score,
                                     .max_score = constant_max_score};
    if (inner->extent == MATCHES_NONE)
        return inner;
    ConstantMatcher *matcher =
        matcher_create(inner->workspace, &type, sizeof *matcher, inner->cost);
    matcher->base.extent = inner->extent;
    matcher->base.effort = inner->effort;
    matcher->base.by_series = inner->by_series;
    matcher->base.ceiling = score;
    matcher->inner = inner;
    return &matcher->base;
}
