#include "agg/values/reader.h"
#include <math.h>
#include <stdlib.h>

static TermsCursor *terms_cursor(ValuesTerms *terms)
{
    if (!terms->cursor) {
        terms->cursor = terms_cursor_create(terms->arena);
        terms_cursor_bind(terms->cursor, terms->stored);
    }
    return terms->cursor;
}

static bool fills_missing(const ValuesSource *source, const SegmentField *field)
{
    return source->has_missing &&
           !(field && field->column->dense && values_term_prefix(source).len == 0);
}

void values_terms_open(ValuesTerms *terms, const ValuesSource *source, const ViewSegment *segment,
                       Arena *arena)
{
    const SegmentField *field = values_segment_field(source, segment);
    *terms = (ValuesTerms){.stored = field ? field->terms : NULL,
                           .missing_term = source->missing_term,
                           .cursor = terms->cursor,
                           .arena = arena};
    if (terms->stored && terms->cursor)
        terms_cursor_bind(terms->cursor, terms->stored);
    terms->run = term_run_find(terms->stored, values_term_prefix(source), arena);
    terms->count = terms->run.count;
    if (!fills_missing(source, field))
        return;
    if (terms->stored && values_terms_find(terms, terms->missing_term, &terms->missing_ordinal))
        return;
    if (terms->stored)
        terms->missing_ordinal =
            terms_rank(terms_cursor(terms),
                       term_with_prefix(terms->run.prefix, terms->missing_term, arena)) -
            terms->run.first;
    terms->missing_is_added = true;
    terms->count++;
}

static uint32_t moved_ordinal(const ValuesTerms *terms, uint32_t stored)
{
    return stored + (terms->missing_is_added && stored >= terms->missing_ordinal);
}

Str values_terms_get(ValuesTerms *terms, uint32_t ordinal)
{
    if (terms->missing_is_added && ordinal == terms->missing_ordinal)
        return terms->missing_term;
    ordinal -= terms->missing_is_added && ordinal > terms->missing_ordinal;
    if (!terms->stored || !terms_seek_ordinal(terms_cursor(terms), terms->run.first + ordinal))
        return STR(""); /* Only in a damaged segment, whose check then fails the search. */
    Str term = terms_term(terms->cursor);
    return str_skip(term, MIN(terms->run.prefix.len, term.len));
}

bool values_terms_find(const ValuesTerms *terms, Str term, uint32_t *ordinal)
{
    TermInfo info;
    if (terms->missing_is_added && str_equals(term, terms->missing_term))
        *ordinal = terms->missing_ordinal;
    else if (terms->stored &&
             terms_find(terms->stored, term_with_prefix(terms->run.prefix, term, terms->arena),
                        &info))
        *ordinal = moved_ordinal(terms, info.ordinal - terms->run.first);
    else
        return false;
    return true;
}

void values_enter(ValuesReader *reader, const ViewSegment *segment)
{
    const ValuesSource *source = reader->source;
    const SegmentField *field = values_segment_field(source, segment);
    reader->column = field ? field->column : NULL;
    reader->segment_docs = segment->doc_count;
    reader->fills = fills_missing(source, field);
    reader->failing = source->derived ? derived_values_segment(source->derived, segment) : NULL;
    if (reader->failing && !reader->failing->failed)
        reader->failing = NULL;
    if (!reader->blocks)
        reader->blocks = column_reader_create(reader->arena);
    column_reader_bind(reader->blocks, reader->column);
    if (values_have_terms(source)) {
        values_terms_open(&reader->terms, source, segment, reader->arena);
        reader->bounds = (KeyRange){0, (int64_t)reader->terms.count - 1};
        if (reader->terms.run.prefix.len)
            column_reader_restrict(reader->blocks, reader->terms.run.first,
                                   reader->terms.run.count);
    } else {
        reader->bounds = values_segment_bounds(source, segment);
    }
}

static int64_t source_key(const ValuesReader *reader, int64_t stored)
{
    if (values_have_terms(reader->source))
        return moved_ordinal(&reader->terms, (uint32_t)stored);
    return values_convert_key(reader->source->conversion, stored);
}

bool values_window(const ValuesReader *reader, uint32_t window, WindowValues *summary)
{
    const ValuesSource *source = reader->source;
    bool may_fail = reader->failing && !window_is_empty(&reader->failing->failed[window]);
    if (may_fail || values_term_prefix(source).len) {
        *summary = (WindowValues){.bounds = reader->bounds, .sum = NAN, .is_rough = true};
        return may_fail || reader->terms.count > 0;
    }
    BlockSummary block;
    if (reader->column && column_summary(reader->column, window, &block))
        block.bounds =
            (KeyRange){source_key(reader, block.bounds.min), source_key(reader, block.bounds.max)};
    else
        block = (BlockSummary){.bounds = KEY_RANGE_NONE};

    uint32_t docs = MIN(reader->segment_docs - window_base(window), (uint32_t)WINDOW_DOCS);
    uint32_t filled = reader->fills ? docs - block.doc_count : 0;
    *summary = (WindowValues){.bounds = block.bounds};
    summary->all_have = block.doc_count + filled == docs;
    summary->one_each = summary->all_have && block.value_count == block.doc_count;
    summary->count = block.value_count + filled;
    summary->sum = filled || source->conversion != KEYS_AS_STORED ? NAN : block.sum;
    if (filled) {
        int64_t key =
            values_have_terms(source) ? reader->terms.missing_ordinal : source->missing_key;
        summary->bounds = (KeyRange){MIN(block.bounds.min, key), MAX(block.bounds.max, key)};
    }
    return summary->count > 0;
}

/* Gives the value `missing`, of `size` bytes, to each row that has none. */
static inline __attribute__((always_inline)) bool
fill_missing(ValuesReader *reader, uint32_t row_count, ColumnValues *values, const void *missing,
             size_t size, Error *err)
{
    if (!reader->fills || (!values->rows && values->count == row_count))
        return true;
    size_t most = (size_t)values->count + row_count;
    if (!agg_reserve(reader->arena, &reader->filled, most, err) ||
        !agg_reserve(reader->arena, &reader->filled_rows, most, err))
        return false;
    char *to = (char *)reader->filled.items;
    const char *from = (const char *)values->keys;
    uint32_t *rows = reader->filled_rows.items, count = 0;
    if (!reader->column || reader->column->single) {
        for (; count < row_count; count++)
            memcpy(to + count * size, missing, size);
        for (uint32_t i = 0; i < values->count; i++)
            memcpy(to + values->rows[i] * size, from + i * size, size);
    } else {
        for (uint32_t row = 0, i = 0; row < row_count; row++) {
            do {
                bool is_stored = i < values->count && values->rows[i] == row;
                memcpy(to + count * size, is_stored ? from + i++ * size : missing, size);
                rows[count++] = row;
            } while (i < values->count && values->rows[i] == row);
        }
    }
    *values = (ColumnValues){count, count == row_count ? NULL : rows, {reader->filled.items}};
    return true;
}

bool values_check_batch(const ValuesReader *reader, const DocBatch *batch, Error *err)
{
    for (uint32_t i = 0; reader->failing && i < batch->count; i++) {
        if (window_has(&reader->failing->failed[batch->window], batch->offsets[i])) {
            *err = *reader->failing->failure;
            return false;
        }
    }
    return true;
}

static bool prepare_batch(ValuesReader *reader, const DocBatch *batch, Error *err)
{
    return values_check_batch(reader, batch, err) &&
           column_reserve_batch(reader->blocks, batch, err);
}

bool values_read_keys(ValuesReader *reader, const DocBatch *batch, ColumnValues *values, Error *err)
{
    const ValuesSource *source = reader->source;
    if (!prepare_batch(reader, batch, err))
        return false;
    *values = column_read_keys(reader->blocks, batch);
    if (source->conversion != KEYS_AS_STORED) {
        if (!agg_reserve(reader->arena, &reader->converted, values->count, err))
            return false;
        KeyConversion conversion = source->conversion;
        int64_t *keys = reader->converted.items;
        for (uint32_t i = 0; i < values->count; i++)
            keys[i] = values_convert_key(conversion, values->keys[i]);
        values->keys = keys;
    }
    return fill_missing(reader, batch->count, values, &source->missing_key, sizeof(int64_t), err);
}

bool values_read_doubles(ValuesReader *reader, const DocBatch *batch, ColumnValues *values,
                         Error *err)
{
    const ValuesSource *source = reader->source;
    if (!prepare_batch(reader, batch, err))
        return false;
    if (source->conversion == KEYS_AS_STORED || source->conversion == KEYS_LONG_TO_REAL) {
        *values = column_read_doubles(reader->blocks, batch);
    } else {
        *values = column_read_keys(reader->blocks, batch);
        if (!agg_reserve(reader->arena, &reader->converted, values->count, err))
            return false;
        double *doubles = (double *)reader->converted.items;
        for (uint32_t i = 0; i < values->count; i++)
            doubles[i] = values_key_to_double(
                source, values_convert_key(source->conversion, values->keys[i]));
        values->doubles = doubles;
    }
    double missing = values_key_to_double(source, source->missing_key);
    return fill_missing(reader, batch->count, values, &missing, sizeof missing, err);
}

bool values_read_ordinals(ValuesReader *reader, const DocBatch *batch, ColumnValues *values,
                          Error *err)
{
    uint32_t missing = reader->terms.missing_ordinal;
    if (!prepare_batch(reader, batch, err))
        return false;
    *values = column_read_ordinals(reader->blocks, batch);
    if (reader->terms.missing_is_added) {
        if (!agg_reserve(reader->arena, &reader->converted, values->count, err))
            return false;
        uint32_t *ordinals = (uint32_t *)reader->converted.items;
        const uint32_t *stored = values->ordinals;
        for (uint32_t i = 0, count = values->count; i < count; i++)
            ordinals[i] = stored[i] + (stored[i] >= missing);
        values->ordinals = ordinals;
    }
    return fill_missing(reader, batch->count, values, &missing, sizeof missing, err);
}

void values_sort_rows(const uint32_t *rows, uint32_t count, void *items, size_t size,
                      int (*compare)(const void *, const void *))
{
    for (uint32_t start = 0, end = 0; rows && start < count; start = end) {
        while (end < count && rows[end] == rows[start])
            end++;
        if (end - start > 1)
            qsort((char *)items + start * size, end - start, size, compare);
    }
}

void values_keep_absent(ValuesReader *reader, uint32_t window, WindowBits *docs)
{
    WindowBits present = *docs;
    TermRun run = reader->terms.run;
    if (reader->column && run.prefix.len)
        column_keep_range(reader->blocks, window,
                          (KeyRange){run.first, (int64_t)run.first + run.count - 1}, &present);
    else
        column_keep_present(reader->blocks, window, &present);
    window_and_not(docs, &present);
}
