/* Windows of a fixed size, centred on their matches and widened to the nearest boundaries. */
#include "fetch/highlight/breaks.h"
#include "fetch/highlight/highlighter.h"

/* Joins matches that overlap, and keeps no more than the limit. */
static void join_matches(Highlighting *job)
{
    Match *kept = job->matches.items;
    size_t count = 0;
    VEC_FOR_EACH(match, &job->matches) {
        if (count && match->span.start < kept[count - 1].span.end)
            kept[count - 1].span.end = MAX(kept[count - 1].span.end, match->span.end);
        else if (count < (size_t)job->options->phrase_limit)
            kept[count++] = *match;
    }
    job->matches.len = count;
}

/* A window that reaches over several values gives a fragment in each that has a match. */
static void add_window(const Highlighting *job, int64_t start, int64_t end, uint32_t first,
                       uint32_t end_match, FragmentList *fragments)
{
    const Match *matches = job->matches.items;
    for (uint32_t i = first; i < end_match;) {
        Span value = text_value_at(&job->text, matches[i].span.start);
        Fragment fragment = {
            .span = {(uint32_t)MAX(start, value.start), (uint32_t)MIN(end, value.end)},
            .first_match = i};
        for (; i < end_match && matches[i].span.start <= value.end; i++)
            fragment.score += matches[i].boost;
        fragment.end_match = i;
        vec_push(job->arena, fragments, fragment);
    }
}

static FragmentList cut_windows(const Highlighting *job)
{
    const HighlightOptions *options = job->options;
    const Match *matches = job->matches.items;
    uint32_t count = (uint32_t)job->matches.len;
    FragmentList fragments = {0};
    if (options->fragment_count == 0) {
        add_window(job, 0, job->text.length, 0, count, &fragments);
        return fragments;
    }
    int64_t size = options->fragment_size, taken = 0;
    int64_t margin = fvh_margin(options);
    for (uint32_t first = 0, end; first < count; first = end) {
        int64_t from = matches[first].span.start;
        end = first + 1;
        if (from < taken)
            continue;
        int64_t reach = MAX(from - margin, taken) + size;
        while (end < count && matches[end].span.end <= reach)
            end++;
        int64_t matched = matches[end - 1].span.end - from;
        int64_t start = MAX(taken, from - MAX(0, (size - matched) / 2));
        taken = start + MAX(matched, size);
        add_window(job, start, taken, first, end, &fragments);
    }
    return fragments;
}

static bool is_boundary(const Highlighting *job, uint32_t unit)
{
    Str character = text_slice(&job->text, (Span){unit, unit + 1});
    Str all = job->options->boundary_chars;
    return character.len && memmem(all.ptr, all.len, character.ptr, character.len);
}

static Span widen_to_chars(const Highlighting *job, Span span, Span value)
{
    uint32_t scan = (uint32_t)job->options->boundary_max_scan, start = span.start;
    while (start > value.start && span.start - start < scan && !is_boundary(job, start - 1))
        start--;
    if (start == value.start || span.start - start < scan)
        span.start = start;
    for (uint32_t end = span.end; end <= value.end && end - span.end < scan; end++)
        if (end == value.end || is_boundary(job, end))
            return (Span){span.start, end};
    return span;
}

static void widen(const Highlighting *job, FragmentList *fragments)
{
    BoundaryKind kind = job->options->boundary;
    Breaks breaks = {0};
    VEC_FOR_EACH(fragment, fragments) {
        Span span = fragment->span, value = text_value_at(&job->text, span.start);
        if (kind != BOUNDARY_WORD && kind != BOUNDARY_SENTENCE) {
            fragment->span = widen_to_chars(job, span, value);
            continue;
        }
        if (!breaks.text || breaks.value.start != value.start)
            breaks = breaks_of(&job->text, value, kind, job->arena);
        fragment->span = (Span){break_before(&breaks, span.start), break_after(&breaks, span.end)};
    }
}

FragmentList highlight_fvh(Highlighting *job)
{
    const HighlightOptions *options = job->options;
    join_matches(job);
    FragmentList fragments = cut_windows(job);
    if (fragments.len == 0 && options->no_match_size > 0) {
        uint32_t end = MIN((uint32_t)options->no_match_size, job->text.values.items[0].end);
        vec_push(job->arena, &fragments, (Fragment){.span.end = end});
    }
    if (options->by_score)
        fragments_sort_by_score(&fragments);
    if (options->fragment_count > 0)
        fragments.len = MIN(fragments.len, (size_t)options->fragment_count);
    widen(job, &fragments);
    return fragments;
}
