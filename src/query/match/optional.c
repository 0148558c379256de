/* Required clauses, whose matches optional clauses may score higher. */
#include "query/match/matchers.h"

typedef struct OptionalMatcher {
    Matcher base;
    Matcher *required, *optional;
} OptionalMatcher;

static uint32_t optional_next_window(Matcher *matcher, uint32_t from)
{
    return matcher_next_window(((OptionalMatcher *)matcher)->required, from);
}

static void optional_match(Matcher *matcher, uint32_t window, WindowBits *docs)
{
    matcher_match(((OptionalMatcher *)matcher)->required, window, docs);
}

/* Adds the scores of `part` to the list. If it is `needed`, what it does not match is dropped. */
static void add_scores(Matcher *part, bool needed, uint32_t window, ScoredDocs *list)
{
    if (list->count == 0)
        return;
    WindowBits docs;
    scored_docs_to_bits(list, &docs);
    Frame *frame = workspace_push(part->workspace);
    ScoredDocs *found = &frame->list;
    matcher_read(part, window, NO_FLOOR, &docs, found);
    const ScoredDocs *addend = needed ? list : found;
    float *by_offset = frame->maxes;
    for (uint32_t i = 0; i < list->count; i++)
        by_offset[list->offsets[i]] = 0;
    for (uint32_t i = 0; i < addend->count; i++)
        by_offset[addend->offsets[i]] = addend->scores[i];
    const ScoredDocs *kept = needed ? found : list;
    for (uint32_t i = 0; i < kept->count; i++) {
        list->scores[i] = kept->scores[i] + by_offset[kept->offsets[i]];
        list->offsets[i] = kept->offsets[i];
    }
    list->count = kept->count;
    workspace_pop(part->workspace);
}

static void optional_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                           ScoredDocs *out)
{
    OptionalMatcher *both = (OptionalMatcher *)matcher;
    matcher_score_list(both->required, window, docs, out);
    add_scores(both->optional, false, window, out);
}

static float optional_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    OptionalMatcher *both = (OptionalMatcher *)matcher;
    uint32_t last;
    float bound = matcher_max_score(both->required, window, last_window) +
                  matcher_max_score(both->optional, window, &last);
    *last_window = MIN(*last_window, last);
    return bound;
}

static void optional_read(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                          ScoredDocs *out)
{
    OptionalMatcher *both = (OptionalMatcher *)matcher;
    uint32_t last;
    /* Once the required clauses cannot pass alone, the optional ones may lead. */
    bool swap = floor >= 0 && both->optional->cost < both->required->cost &&
                both->optional->effort <= both->required->effort &&
                matcher_max_score(both->required, window, &last) <= floor;
    Matcher *lead = swap ? both->optional : both->required;
    Matcher *other = swap ? both->required : both->optional;
    if (floor >= 0)
        floor = floor_less(floor, matcher_max_score(other, window, &last));
    matcher_read(lead, window, floor, wanted, out);
    add_scores(other, swap, window, out);
}

static uint32_t optional_next_contender(Matcher *matcher, uint32_t from, uint32_t end, float floor)
{
    OptionalMatcher *both = (OptionalMatcher *)matcher;
    if (both->required->ceiling > floor)
        return from;
    float needed = floor_less(floor, both->required->ceiling);
    return matcher_next_window_above(both->optional, from, end, needed);
}

static const MatcherType optional_type = {.next_window = optional_next_window,
                                          .match = optional_match,
                                          .score = optional_score,
                                          .max_score = optional_max_score,
                                          .read = optional_read,
                                          .next_contender = optional_next_contender};

Matcher *matcher_with_optional(Matcher *required, Matcher *optional)
{
    if (required->extent == MATCHES_NONE || optional->extent == MATCHES_NONE)
        return required;
    OptionalMatcher *both =
        matcher_create(required->workspace, &optional_type, sizeof *both, required->cost);
    both->required = required;
    both->optional = optional;
    both->base.extent = required->extent;
    both->base.fewest = required->fewest;
    both->base.effort = required->effort;
    both->base.by_series = required->by_series;
    both->base.ceiling = required->ceiling + optional->ceiling;
    return &both->base;
}
