#include "query/weight/selection.h"
#include <stdlib.h>

/* Costs are in units of one posting. */
enum {
    TERM_COST = 64,
    SCANNED_DOCS_PER_UNIT = 4,
    /* So few terms are merged window by window, which costs nothing in advance. */
    FEW_TERMS = 4,
    /* Of more, only this many dense ones are. The rest go into one bitset. */
    LAZY_TERMS_MAX = 16,
    DENSE_DOCS_PER_WINDOW = 128,
};

Selection selection_start(const Weight *weight, const ViewSegment *segment,
                          const SegmentField *field, bool can_scan, Arena *arena)
{
    Selection selection = {.arena = arena,
                           .task = weight->shard->task,
                           .segment = segment,
                           .field = field,
                           .cursor = terms_cursor_create(arena),
                           .budget = can_scan ? field->column->value_count / SCANNED_DOCS_PER_UNIT
                                              : UINT64_MAX,
                           .too_costly = field->terms->detail == POSTINGS_NONE};
    terms_cursor_bind(selection.cursor, field->terms);
    return selection;
}

static void note_ordinals(Selection *selection, uint32_t first, uint32_t end)
{
    KeyRangeList *ordinals = &selection->ordinals;
    selection->term_count += end - first;
    if (ordinals->len && ordinals->items[ordinals->len - 1].max + 1 == first)
        ordinals->items[ordinals->len - 1].max = end - 1;
    else
        vec_push(selection->arena, ordinals, (KeyRange){first, end - 1});
}

static bool is_affordable(Selection *selection)
{
    /* A scan for scattered terms has to unpack the values, and cannot compare them in place. */
    uint64_t cost = (selection->term_count * TERM_COST + selection->doc_freq_sum) /
                    MIN(selection->ordinals.len, 8);
    selection->too_costly |= selection->term_count > FEW_TERMS && cost > selection->budget;
    return !selection->too_costly;
}

static void note_term(Selection *selection, const TermInfo *info)
{
    selection->doc_freq_sum += info->doc_freq;
    vec_push(selection->arena, &selection->terms, *info);
}

void selection_add_term(Selection *selection, const TermInfo *info)
{
    note_ordinals(selection, info->ordinal, info->ordinal + 1);
    if (is_affordable(selection))
        note_term(selection, info);
}

/* The ordinals from `first` up to but without `end`. Moves the cursor. */
static bool selection_add_ordinals(Selection *selection, uint32_t first, uint32_t end, Error *err)
{
    if (first >= end)
        return true;
    note_ordinals(selection, first, end);
    TermsCursor *cursor = selection->cursor;
    for (uint32_t ordinal = first; ordinal < end && is_affordable(selection); ordinal++) {
        if (!(ordinal == first ? terms_seek_ordinal(cursor, first) : terms_next(cursor)))
            break;
        note_term(selection, terms_info(cursor));
        if (ordinal % TERMS_PER_CHECK == 0 && !task_check(selection->task, err))
            return false;
    }
    return true;
}

/* The number of terms below `term`, or with `inclusive` up to it. */
static uint32_t rank_of(Selection *selection, Str term, bool inclusive)
{
    if (!terms_seek_ceiling(selection->cursor, term))
        return selection->field->terms->count;
    return terms_info(selection->cursor)->ordinal +
           (inclusive && str_equals(terms_term(selection->cursor), term));
}

void selection_end_ranges(Selection *selection)
{
    TermInfo infos[TERMS_FIND_MAX];
    size_t count = selection->waiting_count;
    size_t found =
        count ? terms_find_many(selection->field->terms, selection->waiting, count, infos) : 0;
    for (size_t i = 0; i < found; i++)
        selection_add_term(selection, &infos[i]);
    selection->waiting_count = 0;
}

KeyRange selection_ordinals_of(Selection *selection, TermRange range)
{
    uint32_t first = range.lower.ptr ? rank_of(selection, range.lower, !range.include_lower) : 0;
    uint32_t end = range.upper.ptr ? rank_of(selection, range.upper, range.include_upper)
                                   : selection->field->terms->count;
    return (KeyRange){first, (int64_t)end - 1};
}

bool selection_add_range(Selection *selection, TermRange range, Error *err)
{
    if (range.lower.ptr && range.upper.ptr && str_equals(range.lower, range.upper)) {
        if (range.include_lower && range.include_upper)
            selection->waiting[selection->waiting_count++] = range.lower;
        if (selection->waiting_count < TERMS_FIND_MAX)
            return true;
        selection_end_ranges(selection);
        return task_check(selection->task, err);
    }
    KeyRange ordinals = selection_ordinals_of(selection, range);
    return selection_add_ordinals(selection, (uint32_t)ordinals.min, (uint32_t)(ordinals.max + 1),
                                  err) &&
           task_check(selection->task, err);
}

uint64_t selection_cost_in_windows(const Selection *selection, uint64_t term_count)
{
    const Terms *terms = selection->field->terms;
    uint64_t docs_per_term = terms->total_tokens / MAX(terms->count, 1U);
    return term_count * (TERM_COST + docs_per_term) * SCANNED_DOCS_PER_UNIT / WINDOW_DOCS;
}

Matcher *selection_open_postings(Selection *selection, Workspace *workspace, Error *err)
{
    Matcher **parts = arena_array(workspace->arena, Matcher *, LAZY_TERMS_MAX + 1);
    size_t part_count = 0, rest = 0;
    uint32_t dense = window_count(selection->segment->doc_count) * DENSE_DOCS_PER_WINDOW;
    VEC_FOR_EACH(term, &selection->terms) {
        if (selection->terms.len <= FEW_TERMS ||
            (term->doc_freq >= dense && part_count < LAZY_TERMS_MAX))
            parts[part_count++] = matcher_of_term(workspace, selection->field, term, NULL);
        else
            selection->terms.items[rest++] = *term;
    }
    if (rest && !(parts[part_count++] =
                      matcher_of_union(workspace, selection->field->terms, selection->terms.items,
                                       rest, selection->task, err)))
        return NULL;
    return matcher_of_disjunction(workspace, parts, part_count, ANY_OF, false);
}

Matcher *selection_open(Selection *selection, Workspace *workspace, Error *err)
{
    if (!selection->too_costly)
        return selection_open_postings(selection, workspace, err);
    key_ranges_normalize(&selection->ordinals);
    return matcher_of_keys(workspace, selection->field->column, selection->ordinals.items,
                           selection->ordinals.len, err);
}

static int compare_ranges(const void *a, const void *b)
{
    return COMPARE(((const KeyRange *)a)->min, ((const KeyRange *)b)->min);
}

void key_ranges_normalize(KeyRangeList *ranges)
{
    if (ranges->len > 1)
        qsort(ranges->items, ranges->len, sizeof(KeyRange), compare_ranges);
    size_t kept = 0;
    VEC_FOR_EACH(range, ranges) {
        if (range->min > range->max)
            continue;
        KeyRange *last = kept ? &ranges->items[kept - 1] : NULL;
        if (last && (range->min <= last->max || range->min - 1 == last->max))
            last->max = MAX(last->max, range->max);
        else
            ranges->items[kept++] = *range;
    }
    ranges->len = kept;
}
