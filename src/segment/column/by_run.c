#include "segment/column/by_run.h"

bool column_open_by_run(Column *column, const Column *by_run, const uint32_t *starts,
                        WireReader *descriptor)
{
    uint32_t segment_docs = starts[by_run->segment_docs];
    uint64_t doc_count = wire_get_varint(descriptor);
    *column = (Column){.kind = by_run->kind,
                       .doc_count = (uint32_t)doc_count,
                       .value_count = wire_get_varint(descriptor),
                       .bounds = by_run->bounds,
                       .single = by_run->single,
                       .dense = by_run->dense,
                       .overlap = by_run->overlap,
                       .stored_bytes = by_run->stored_bytes,
                       .file = by_run->file,
                       .by_run = by_run,
                       .segment_docs = segment_docs,
                       .run_starts = starts};
    return !descriptor->failed && doc_count <= segment_docs && by_run->kind != COLUMN_NORM;
}

/* The runs that meet some documents. */
typedef struct RunSpan {
    uint32_t first, end;
    uint32_t first_doc, end_doc;
} RunSpan;

static RunSpan runs_between(const Column *column, uint32_t first_doc, uint32_t end_doc)
{
    uint32_t first = column_run_of(column, first_doc);
    uint32_t reach = MIN(column->by_run->segment_docs - first, end_doc - first_doc);
    return (RunSpan){first, first + run_holding(column->run_starts + first, reach, end_doc - 1) + 1,
                     first_doc, end_doc};
}

/* None beyond the last window. */
static RunSpan runs_of_windows(const Column *column, uint32_t from, uint32_t end)
{
    end = MIN(end, window_count(column->segment_docs));
    if (from >= end)
        return (RunSpan){0};
    return runs_between(column, window_base(from), MIN(window_base(end), column->segment_docs));
}

static inline uint32_t first_doc_in(const Column *column, const RunSpan *span, uint32_t run)
{
    return MAX(column->run_starts[run], span->first_doc);
}

static inline uint32_t end_doc_in(const Column *column, const RunSpan *span, uint32_t run)
{
    return MIN(column->run_starts[run + 1], span->end_doc);
}

/* Finds the values of one run after another without scratch memory. Starts at NO_WINDOW. */
typedef struct RunProbe {
    uint32_t window;
    bool found;
    WindowBlock block;
    uint32_t first, end;
} RunProbe;

static inline bool probe_run(const Column *column, uint32_t run, RunProbe *probe)
{
    if (probe->window != window_of(run)) {
        probe->window = window_of(run);
        probe->found = window_block_open(column->by_run, probe->window, &probe->block);
    }
    return probe->found &&
           window_block_locate(&probe->block, window_offset(run), &probe->first, &probe->end);
}

bool by_run_summary(const Column *column, uint32_t window, BlockSummary *summary)
{
    RunSpan span = runs_of_windows(column, window, window + 1);
    RunProbe probe = {.window = NO_WINDOW};
    BlockSummary all = {.bounds = KEY_RANGE_NONE};
    for (uint32_t run = span.first; run < span.end; run++) {
        if (!probe_run(column, run, &probe))
            continue;
        uint32_t docs = end_doc_in(column, &span, run) - first_doc_in(column, &span, run);
        all.doc_count += docs;
        for (uint32_t at = probe.first; at < probe.end; at++) {
            int64_t key = number_block_get(probe.block.values, at);
            all.bounds = (KeyRange){MIN(all.bounds.min, key), MAX(all.bounds.max, key)};
            all.value_count += docs;
            if (column->kind != COLUMN_ORDINAL)
                all.sum += docs * (column->kind == COLUMN_LONG ? (double)key : key_to_double(key));
        }
    }
    *summary = all;
    return all.doc_count > 0;
}

uint32_t by_run_next_window(const Column *column, uint32_t from, uint32_t end, KeyRange range)
{
    RunSpan span = runs_of_windows(column, from, end);
    RunProbe probe = {.window = NO_WINDOW};
    for (uint32_t run = span.first; run < span.end; run++) {
        if (!probe_run(column, run, &probe))
            continue;
        for (uint32_t at = probe.first; at < probe.end; at++) {
            int64_t key = number_block_get(probe.block.values, at);
            if (key >= range.min && key <= range.max)
                return window_of(first_doc_in(column, &span, run));
        }
    }
    return NO_WINDOW;
}

static ColumnReader *reader_of_runs(ColumnReader *reader)
{
    if (!reader->of_runs)
        reader->of_runs = column_reader_create(reader->arena);
    /* Always anew, because a closed column's address may come again. */
    column_reader_bind(reader->of_runs, reader->column->by_run);
    return reader->of_runs;
}

/* The end of the span's runs that share a window with `run`. */
static inline uint32_t end_in_window(const RunSpan *span, uint32_t run)
{
    return MIN(span->end, window_base(window_of(run) + 1));
}

static inline void add_offsets(WindowBits *bits, uint32_t first, uint32_t end)
{
    for (uint32_t next; first < end; first = next) {
        next = MIN(end, (first | 63) + 1);
        bits->words[first / 64] |= ~0ULL >> (64 - (next - first)) << (first % 64);
    }
}

void by_run_keep_range(ColumnReader *reader, uint32_t window, KeyRange range, WindowBits *docs)
{
    const Column *column = reader->column;
    RunSpan span = runs_of_windows(column, window, window + 1);
    WindowBits kept, runs;
    window_clear(&kept);
    for (uint32_t run = span.first; run < span.end;) {
        uint32_t end = end_in_window(&span, run);
        window_clear(&runs);
        add_offsets(&runs, window_offset(run), window_offset(end - 1) + 1);
        column_keep_range(reader_of_runs(reader), window_of(run), range, &runs);
        for (; run < end; run++)
            if (window_has(&runs, window_offset(run)))
                add_offsets(&kept, first_doc_in(column, &span, run) - span.first_doc,
                            end_doc_in(column, &span, run) - span.first_doc);
    }
    window_and(docs, &kept);
}

/* The runs of a batch, each with its rows and its values. */
typedef struct Gathered {
    uint32_t run_count;
    uint32_t *row_ends, *value_ends;
    uint64_t *values; /* In the form that was asked for. */
    size_t total;     /* Of the batch. */
    bool one_each;
} Gathered;

static void find_row_ends(const Column *column, const RunSpan *span, const DocBatch *batch,
                          uint32_t *row_ends)
{
    uint32_t base = window_base(batch->window);
    for (uint32_t run = span->first, row = 0; run < span->end; run++) {
        uint32_t end = end_doc_in(column, span, run) - base;
        row = batch->whole ? end
                           : row + stored_u16_search(batch->offsets + row, batch->count - row, end);
        *row_ends++ = row;
    }
}

static Gathered gather(ColumnReader *reader, const DocBatch *batch, ReadForm form)
{
    const Column *column = reader->column;
    uint32_t base = window_base(batch->window);
    if (batch->count == 0 || batch->window >= window_count(column->segment_docs))
        return (Gathered){0};
    uint32_t end_doc = MIN(base + batch->offsets[batch->count - 1] + 1, column->segment_docs);
    RunSpan span = runs_between(column, MIN(base + batch->offsets[0], end_doc - 1), end_doc);
    Gathered all = {.run_count = span.end - span.first, .one_each = true};
    all.row_ends = reserve(reader, &reader->doc_rows, all.run_count, sizeof(uint32_t));
    all.value_ends = reserve(reader, &reader->doc_ranks, all.run_count, sizeof(uint32_t));
    find_row_ends(column, &span, batch, all.row_ends);

    /* The runs lie in at most two windows of their own column. */
    uint32_t count = 0;
    memset(all.value_ends, 0, all.run_count * sizeof(uint32_t));
    for (uint32_t run = span.first; run < span.end; run = end_in_window(&span, run)) {
        DocBatch runs = {.window = window_of(run),
                         .count = end_in_window(&span, run) - run,
                         .offsets = window_all_offsets + window_offset(run)};
        ColumnReader *inner = reader_of_runs(reader);
        ColumnValues values = form == READ_DOUBLES ? column_read_doubles(inner, &runs)
                                                   : column_read_keys(inner, &runs);
        const uint64_t *earlier = all.values;
        all.values = reserve(reader, &reader->start_space, count + values.count, sizeof(uint64_t));
        if (earlier && earlier != all.values)
            memcpy(all.values, earlier, count * sizeof *earlier);
        memcpy(all.values + count, values.keys, values.count * sizeof(uint64_t));
        count += values.count;
        for (uint32_t i = 0; i < values.count; i++)
            all.value_ends[run - span.first + (values.rows ? values.rows[i] : i)]++;
    }
    for (uint32_t i = 0, row = 0, value = 0; i < all.run_count; row = all.row_ends[i++]) {
        all.total += (size_t)(all.row_ends[i] - row) * all.value_ends[i];
        all.one_each &= all.value_ends[i] == 1 || all.row_ends[i] == row;
        all.value_ends[i] = value += all.value_ends[i];
    }
    return all;
}

size_t by_run_count_values(ColumnReader *reader, const DocBatch *batch)
{
    return gather(reader, batch, READ_KEYS).total;
}

/* `rows` is NULL if each document has one value. */
SIMD_CLONES static void spread(const Gathered *all, bool narrow, void *out, uint32_t *restrict rows)
{
    uint32_t *ordinals = out;
    uint64_t *numbers = out;
    size_t at = 0;
    for (uint32_t i = 0, row = 0, first = 0; i < all->run_count; i++) {
        size_t docs = all->row_ends[i] - row, width = all->value_ends[i] - first;
        const uint64_t *values = all->values + first;
        uint64_t only = width ? values[0] : 0;
        if (width == 1 && narrow)
            for (size_t doc = 0; doc < docs; doc++)
                ordinals[at + doc] = (uint32_t)only;
        else if (width == 1)
            for (size_t doc = 0; doc < docs; doc++)
                numbers[at + doc] = only;
        else if (narrow)
            for (size_t n = 0; n < docs * width; n++)
                ordinals[at + n] = (uint32_t)values[n % width];
        else
            for (size_t n = 0; n < docs * width; n++)
                numbers[at + n] = values[n % width];
        for (size_t doc = 0; rows && doc < docs; doc++)
            for (size_t n = 0; n < width; n++)
                *rows++ = row + (uint32_t)doc;
        at += docs * width;
        row = all->row_ends[i];
        first = all->value_ends[i];
    }
}

ColumnValues by_run_read(ColumnReader *reader, const DocBatch *batch, ReadForm form)
{
    Gathered all = gather(reader, batch, form);
    bool narrow = form == READ_ORDINALS;
    size_t size = narrow ? sizeof(uint32_t) : sizeof(uint64_t);
    void *values = reserve(reader, &reader->values, MAX(all.total, batch->count), size);
    uint32_t *rows = all.one_each ? NULL : reserve(reader, &reader->rows, all.total, sizeof *rows);
    /* As for any dense column, damage gives zeros. */
    if (UNLIKELY(reader->column->dense && all.total < batch->count))
        memset(values, 0, batch->count * size);
    spread(&all, narrow, values, rows);
    return (ColumnValues){.count = (uint32_t)all.total, .rows = rows, .keys = values};
}
