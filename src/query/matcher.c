#include "query/match/workspace.h"

void matcher_score(Matcher *matcher, uint32_t window, const WindowBits *docs,
                   float scores[WINDOW_DOCS])
{
    if (window_is_empty(docs))
        return;
    ScoredDocs *list = &workspace_push(matcher->workspace)->list;
    matcher_score_list(matcher, window, docs, list);
    for (uint32_t i = 0; i < list->count; i++)
        scores[list->offsets[i]] = list->scores[i];
    workspace_pop(matcher->workspace);
}

float matcher_max_score(Matcher *matcher, uint32_t window, uint32_t *last_window)
{
    uint32_t next = matcher_next_window(matcher, window);
    if (next > window) {
        *last_window = next - 1;
        return 0;
    }
    if (window >= matcher->bound_end) {
        uint32_t last = matcher->window_count;
        matcher->bound = matcher->type->max_score(matcher, window, &last);
        matcher->bound_end = MIN(MAX(last, window), matcher->window_count) + 1;
    }
    *last_window = matcher->bound_end - 1;
    return matcher->bound;
}

void matcher_read(Matcher *matcher, uint32_t window, float floor, const WindowBits *wanted,
                  ScoredDocs *out)
{
    uint32_t last;
    out->count = 0;
    if (window < matcher->next ||
        (floor >= 0 && matcher_max_score(matcher, window, &last) <= floor))
        return;
    if (matcher->type->read)
        matcher->type->read(matcher, window, floor, wanted, out);
    else
        matcher_read_plainly(matcher, window, wanted, out);
}

void matcher_read_plainly(Matcher *matcher, uint32_t window, const WindowBits *wanted,
                          ScoredDocs *out)
{
    WindowBits docs = *wanted;
    matcher_match(matcher, window, &docs);
    if (!window_is_empty(&docs))
        matcher_score_list(matcher, window, &docs, out);
}

uint32_t matcher_next_window_above(Matcher *matcher, uint32_t from, uint32_t end, float floor)
{
    if (matcher->ceiling <= floor)
        return NO_WINDOW;
    end = MIN(end, matcher->window_count);
    while (from < end) {
        from = (uint32_t)MAX((int64_t)from, matcher->next);
        if (from < end && floor >= 0 && matcher->type->next_contender)
            from = matcher->type->next_contender(matcher, from, end, floor);
        if (from >= end)
            break;
        uint32_t last, next = matcher_next_window(matcher, from);
        if (next > from)
            from = next;
        else if (floor < 0 || matcher_max_score(matcher, from, &last) > floor)
            return from;
        else
            from = last + 1;
    }
    return NO_WINDOW;
}

static void spread_above(ScoredDocs *list, float floor, WindowBits *docs, float scores[WINDOW_DOCS])
{
    scored_docs_keep_above(list, floor);
    scored_docs_to_bits(list, docs);
    for (uint32_t i = 0; i < list->count; i++)
        scores[list->offsets[i]] = list->scores[i];
}

void matcher_match_above(Matcher *matcher, uint32_t window, float floor, WindowBits *docs,
                         float scores[WINDOW_DOCS])
{
    ScoredDocs *list = &workspace_push(matcher->workspace)->list;
    matcher_read(matcher, window, floor, docs, list);
    spread_above(list, floor, docs, scores);
    workspace_pop(matcher->workspace);
}

void matcher_score_above(Matcher *matcher, uint32_t window, float floor, WindowBits *docs,
                         float scores[WINDOW_DOCS])
{
    if (floor <= 0 || window_is_empty(docs)) {
        matcher_score(matcher, window, docs, scores);
        return;
    }
    ScoredDocs *list = &workspace_push(matcher->workspace)->list;
    /* Matching again is worth the scoring that it saves, unless it takes positions. */
    if (matcher->type->read && matcher->effort < READS_POSITIONS)
        matcher_read(matcher, window, floor, docs, list);
    else
        matcher_score_list(matcher, window, docs, list);
    spread_above(list, floor, docs, scores);
    workspace_pop(matcher->workspace);
}
