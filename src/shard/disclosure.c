#include "shard/disclosure.h"
#include "base/vec.h"
#include "segment/level.h"

/* The next window in which the term may have a disclosed document. */
static uint32_t next_window(const ViewSegment *segment, Postings *postings, uint32_t from)
{
    uint32_t end = window_count(segment->doc_count);
    for (;;) {
        while (from < end && window_is_empty(&segment->disclosed[from]))
            from++;
        uint32_t next = from < end ? postings_next_window(postings, from) : NO_WINDOW;
        if (next == from || next >= end)
            return next < end ? next : NO_WINDOW;
        from = next;
    }
}

uint32_t disclosed_doc_freq(const ViewSegment *segment, const Terms *terms, const TermInfo *info,
                            uint32_t enough, Postings *postings)
{
    if (!segment->disclosed)
        return info->doc_freq;
    if (terms->detail == POSTINGS_NONE)
        return 0;
    postings_open(postings, terms, info);
    uint32_t count = 0;
    for (uint32_t window = 0;
         count < enough && (window = next_window(segment, postings, window)) != NO_WINDOW;
         window++) {
        WindowBits docs = segment->disclosed[window];
        postings_keep_window(postings, window, &docs);
        count += window_population(&docs);
    }
    return count;
}

TermTally disclosed_counts(const ViewSegment *segment, const Terms *terms, const TermInfo *info,
                           Postings *postings)
{
    if (!segment->disclosed)
        return (TermTally){info->doc_freq, info->total_freq};
    if (terms->detail < POSTINGS_FREQS) {
        uint32_t count = disclosed_doc_freq(segment, terms, info, UINT32_MAX, postings);
        return (TermTally){count, count};
    }
    TermTally counts = {0};
    postings_open(postings, terms, info);
    for (uint32_t window = 0; (window = next_window(segment, postings, window)) != NO_WINDOW;
         window++) {
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        uint32_t freqs[WINDOW_OFFSETS_MAX];
        uint32_t count =
            postings_read_window(postings, window, &segment->disclosed[window], offsets, freqs);
        counts.documents += count;
        for (uint32_t i = 0; i < count; i++)
            counts.occurrences += freqs[i];
    }
    return counts;
}

static uint32_t count_holders(const ViewSegment *segment, const Column *column, bool with_terms,
                              Arena *arena)
{
    /* Text without tokens has a norm of 0. */
    KeyRange range =
        with_terms && column->kind == COLUMN_NORM ? (KeyRange){1, INT64_MAX} : KEY_RANGE_ALL;
    if (column->dense && column->bounds.min >= range.min)
        return segment->disclosed_count;
    ColumnReader *reader = column_reader_create(arena);
    column_reader_bind(reader, column);
    uint32_t count = 0;
    for (uint32_t window = 0; window < window_count(segment->doc_count); window++) {
        WindowBits docs = segment->disclosed[window];
        column_keep_range(reader, window, range, &docs);
        count += window_population(&docs);
    }
    return count;
}

uint32_t disclosed_count_with_values(const ViewSegment *segment, const Column *column, Arena *arena)
{
    return segment->disclosed ? count_holders(segment, column, false, arena) : column->doc_count;
}

TermTally disclosed_field_counts(const ViewSegment *segment, const SegmentField *field,
                                 Arena *arena)
{
    const Terms *terms = field->terms;
    uint32_t docs =
        segment->disclosed ? count_holders(segment, field->column, true, arena) : terms->doc_count;
    if (docs >= terms->doc_count)
        return (TermTally){terms->doc_count, terms->total_tokens};
    return (TermTally){docs, (uint64_t)((double)terms->total_tokens / terms->doc_count * docs)};
}

ViewSegment disclosed_level(const ViewSegment *root, const Segment *level, Arena *arena)
{
    if (level == root->segment)
        return *root;
    uint32_t count = segment_doc_count(level), windows = window_count(count);
    ViewSegment result = {(Segment *)level, count, .live_count = count};
    if (!root->disclosed || count == 0)
        return result;
    WindowBits *docs = arena_array(arena, WindowBits, windows);
    LevelLink *link = level_link_create(arena);
    level_link_bind(link, root->segment, level);
    level_link_expand(link, root->disclosed, docs);
    result.live = result.disclosed = docs;
    for (uint32_t window = 0; window < windows; window++)
        result.disclosed_count += window_population(&docs[window]);
    result.live_count = result.disclosed_count;
    return result;
}

bool view_conceals(const View *view)
{
    VEC_FOR_EACH(segment, view)
        if (segment->disclosed)
            return true;
    return false;
}
