#include "fetch/highlight/highlighter.h"
#include <stdlib.h>

static int compare_places(const void *a, const void *b)
{
    return COMPARE(((const Fragment *)a)->span.start, ((const Fragment *)b)->span.start);
}

static int compare_scores(const void *a, const void *b)
{
    int order = COMPARE(((const Fragment *)b)->score, ((const Fragment *)a)->score);
    return order ? order : compare_places(a, b);
}

void fragments_sort_by_score(FragmentList *fragments)
{
    if (fragments->len > 1)
        qsort(fragments->items, fragments->len, sizeof(Fragment), compare_scores);
}

void fragments_sort_by_place(FragmentList *fragments)
{
    if (fragments->len > 1)
        qsort(fragments->items, fragments->len, sizeof(Fragment), compare_places);
}

static void append_html(Buf *out, Str text)
{
    static const char *const entities[256] = {
        ['"'] = "&quot;", ['&'] = "&amp;",   ['<'] = "&lt;",
        ['>'] = "&gt;",   ['\''] = "&#x27;", ['/'] = "&#x2F;"};
    size_t copied = 0;
    for (size_t i = 0; i < text.len; i++) {
        const char *entity = entities[(uint8_t)text.ptr[i]];
        if (!entity)
            continue;
        buf_append_str(out, str_slice(text, copied, i));
        buf_append_str(out, str_from(entity));
        copied = i + 1;
    }
    buf_append_str(out, str_skip(text, copied));
}

static void append_text(const Highlighting *job, uint32_t start, uint32_t end, Buf *out)
{
    Str text = text_slice(&job->text, (Span){start, end});
    if (job->options->html)
        append_html(out, text);
    else
        buf_append_str(out, text);
}

static Str tag_for(const Highlighting *job, StrList tags, const Match *match)
{
    return tags.items[job->options->kind == HIGHLIGHT_FVH ? match->clause % tags.len : 0];
}

bool fragments_reserve(const Highlighting *job, const FragmentList *fragments, Buf *scratch,
                       Error *err)
{
    size_t size = 0;
    VEC_FOR_EACH(fragment, fragments) {
        size += fragment->span.end - fragment->span.start;
        for (uint32_t i = fragment->first_match; i < fragment->end_match; i++)
            size += tag_for(job, job->options->pre_tags, &job->matches.items[i]).len +
                    tag_for(job, job->options->post_tags, &job->matches.items[i]).len;
    }
    scratch->len = 0;
    return buf_try_reserve(scratch, size, "highlight", err);
}

static Str trim_controls(Str s)
{
    while (s.len && (uint8_t)s.ptr[0] <= ' ')
        s = str_skip(s, 1);
    while (s.len && (uint8_t)s.ptr[s.len - 1] <= ' ')
        s.len--;
    return s;
}

bool fragment_write(const Highlighting *job, const Fragment *fragment, Buf *scratch,
                    JsonWriter *out)
{
    const HighlightOptions *options = job->options;
    const Match *matches = job->matches.items;
    uint32_t at = fragment->span.start, limit = fragment->span.end;
    scratch->len = 0;
    for (uint32_t i = fragment->first_match; i < fragment->end_match; i++) {
        const Match *match = &matches[i];
        uint32_t start = MAX(match->span.start, at), end = match->span.end;
        while (i + 1 < fragment->end_match && matches[i + 1].span.start < end) {
            i++;
            end = MAX(end, matches[i].span.end);
        }
        end = MIN(end, limit);
        if (start >= end)
            continue;
        append_text(job, at, start, scratch);
        buf_append_str(scratch, tag_for(job, options->pre_tags, match));
        append_text(job, start, end, scratch);
        buf_append_str(scratch, tag_for(job, options->post_tags, match));
        at = end;
    }
    append_text(job, at, limit, scratch);
    Str text = buf_str(scratch);
    if (options->kind == HIGHLIGHT_UNIFIED) {
        Str trimmed = trim_controls(text);
        text = options->fragment_count > 0 || trimmed.len == 0 ? trimmed : text;
    }
    if (text.len)
        json_string(out, text);
    return text.len > 0;
}
