#include "agg/values/derived.h"
#include "agg/values/reader.h"
#include "base/compare.h"
#include "base/cpu.h"
#include "query/matcher.h"
#include "segment/build/term_table.h"
#include "segment/column/writer.h"
#include "segment/level.h"
#include "segment/terms/writer.h"
#include <stdlib.h>

/* Owns what a derived field reads. */
typedef struct DerivedFile {
    SegmentFile *file;
    Budget *budget;
    size_t charged;
    SegmentField field;
    Column column;
    Terms terms;
} DerivedFile;

struct DerivedSink {
    Arena *arena, *lasting;
    DerivedSegment *result;
    DerivedFile *stored;
    const ViewSegment *segment;
    const DocBatch *batch;
    /* Not written yet. Of terms the keys are numbers in `table`, and wait for the segment's end. */
    VEC(uint32_t) docs;
    VEC(int64_t) keys;
    bool has_several, keeps_repeats;
    TermTable table;
    SegmentWriter *out;
    ColumnWriter *column;
};

typedef struct DerivedBuild {
    const Deriver *deriver;
    const ShardContext *shard;
    const Weight *weight; /* Of root documents; NULL for all. */
    DerivedValues *values;
} DerivedBuild;

static bool reserve_values(DerivedSink *sink, size_t extra, Error *err)
{
    return agg_reserve(sink->arena, &sink->docs, sink->docs.len + extra, err) &&
           agg_reserve(sink->arena, &sink->keys, sink->docs.len + extra, err);
}

bool derived_add_key(DerivedSink *sink, uint32_t row, int64_t key, Error *err)
{
    if (!reserve_values(sink, 1, err))
        return false;
    uint32_t doc = window_base(sink->batch->window) + sink->batch->offsets[row];
    size_t at = sink->docs.len++;
    sink->has_several |= at > 0 && sink->docs.items[at - 1] == doc;
    sink->docs.items[at] = doc;
    sink->keys.items[at] = key;
    return true;
}

bool derived_add_term(DerivedSink *sink, uint32_t row, Str term, Error *err)
{
    if (term.len > TERM_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "A value to aggregate may have at most [%d] bytes, but one has [%zu]",
                         TERM_MAX_BYTES, term.len);
    return derived_add_key(sink, row, term_table_add(&sink->table, term), err);
}

int64_t derived_last_key(const DerivedSink *sink)
{
    return sink->keys.items[sink->docs.len - 1];
}

int64_t *derived_add_one_each(DerivedSink *sink, Error *err)
{
    const DocBatch *batch = sink->batch;
    if (!reserve_values(sink, batch->count, err))
        return NULL;
    uint32_t *docs = sink->docs.items + sink->docs.len, base = window_base(batch->window);
    for (uint32_t i = 0, count = batch->count; i < count; i++)
        docs[i] = base + batch->offsets[i];
    sink->docs.len += batch->count;
    return sink->keys.items + (docs - sink->docs.items);
}

void derived_fail_row(DerivedSink *sink, uint32_t row, const Error *cause)
{
    DerivedSegment *result = sink->result;
    if (!result->failed) {
        result->failed =
            arena_array(sink->lasting, WindowBits, window_count(sink->segment->doc_count));
        result->failure = arena_copy(sink->lasting, cause, sizeof *cause);
    }
    window_add(&result->failed[sink->batch->window], sink->batch->offsets[row]);
}

static void sort_each_document(DerivedSink *sink, bool drops_repeats)
{
    uint32_t *docs = sink->docs.items;
    int64_t *keys = sink->keys.items;
    size_t kept = 0;
    for (size_t start = 0, end = 0; start < sink->docs.len; start = end) {
        while (end < sink->docs.len && docs[end] == docs[start])
            end++;
        if (end - start > 1)
            qsort(keys + start, end - start, sizeof *keys, compare_i64);
        for (size_t i = start; i < end; i++) {
            if (drops_repeats && i > start && keys[i] == keys[kept - 1])
                continue;
            docs[kept] = docs[i];
            keys[kept++] = keys[i];
        }
    }
    sink->docs.len = kept;
}

/* The file is on the heap, so the budget is charged the most that the values can take there. */
static bool write_values(DerivedSink *sink, ColumnKind kind, Error *err)
{
    size_t bytes = sink->docs.len * sizeof(int64_t);
    if (bytes == 0)
        return true;
    if (!budget_reserve(sink->stored->budget, bytes, AGG_MEMORY_LABEL, err))
        return false;
    sink->stored->charged += bytes;
    if (sink->has_several)
        sort_each_document(sink, kind == COLUMN_ORDINAL && !sink->keeps_repeats);
    if (!sink->column)
        sink->column = column_writer_create(sink->out, kind, sink->segment->doc_count);
    column_writer_add(sink->column, sink->docs.items, sink->keys.items, sink->docs.len);
    sink->docs.len = 0;
    sink->has_several = false;
    return true;
}

static int compare_terms(const void *a, const void *b, void *table)
{
    return str_compare(term_table_get(table, *(const uint32_t *)a),
                       term_table_get(table, *(const uint32_t *)b));
}

/* Writes the dictionary, and turns the keys into its ordinals. */
static bool write_terms(DerivedSink *sink, Buf *descriptor, Error *err)
{
    uint32_t count = sink->table.count, ordinal = 0;
    uint32_t *order = agg_raw_array(sink->arena, uint32_t, 2 * (size_t)count, err);
    if (!order ||
        !budget_reserve(sink->stored->budget, sink->table.text.len, AGG_MEMORY_LABEL, err))
        return false;
    sink->stored->charged += sink->table.text.len;
    uint32_t *ordinals = order + count;
    for (uint32_t i = 0; i < count; i++)
        order[i] = i;
    qsort_r(order, count, sizeof *order, compare_terms, &sink->table);
    TermsWriter *writer = terms_writer_create(sink->out);
    terms_writer_begin(writer, (TermsOptions){.detail = POSTINGS_NONE});
    for (uint32_t i = 0; i < count; i++) {
        ordinals[order[i]] = ordinal;
        if (i + 1 < count && compare_terms(&order[i], &order[i + 1], &sink->table) == 0)
            continue;
        terms_writer_add(writer, (PostingsChunk){.count = 1, .docs = sink->docs.items});
        ordinal += terms_writer_end_term(writer, term_table_get(&sink->table, order[i]));
    }
    terms_writer_finish(writer);
    terms_writer_describe(writer, 1, descriptor);
    terms_writer_free(writer);
    for (size_t i = 0; i < sink->docs.len; i++)
        sink->keys.items[i] = ordinals[sink->keys.items[i]];
    return true;
}

static bool open_field(DerivedSink *sink, Str descriptor, bool has_terms, Error *err)
{
    DerivedFile *stored = sink->stored;
    uint32_t docs = sink->segment->doc_count;
    WireReader in = wire_reader(descriptor);
    stored->file = segment_writer_finish(sink->out, descriptor, err);
    if (!stored->file)
        return false;
    if ((has_terms && !terms_open(&stored->terms, stored->file, docs, &in)) ||
        !column_open(&stored->column, stored->file, docs, &in))
        segment_file_mark_damaged(stored->file);
    stored->field =
        (SegmentField){.column = &stored->column, .terms = has_terms ? &stored->terms : NULL};
    sink->result->field = &stored->field;
    return segment_file_check(stored->file, err);
}

/* Lets go of the writers, also when not `ok`. */
static bool end_sink(DerivedSink *sink, ColumnKind kind, bool ok, Error *err)
{
    Buf descriptor = {0};
    if (ok && sink->table.count > 0)
        ok = write_terms(sink, &descriptor, err) && write_values(sink, kind, err);
    if (sink->column)
        column_writer_finish(sink->column, &descriptor);
    if (ok && sink->column)
        ok = open_field(sink, buf_str(&descriptor), kind == COLUMN_ORDINAL, err);
    else
        segment_writer_abandon(sink->out);
    buf_free(&descriptor);
    term_table_free(&sink->table);
    return ok;
}

static void close_file(void *subject)
{
    DerivedFile *stored = subject;
    if (stored->file)
        segment_file_close(stored->file);
    budget_release(stored->budget, stored->charged);
}

/* The root documents that are wanted, as a source of windows. */
typedef struct Matches {
    const ViewSegment *segment;
    Matcher *matcher; /* NULL for all. */
} Matches;

static void match_window(Matches matches, uint32_t window, WindowBits *docs)
{
    view_live_window(matches.segment, window, docs);
    if (matches.matcher && matcher_next_window(matches.matcher, window) != window)
        window_clear(docs);
    else if (matches.matcher)
        matcher_match(matches.matcher, window, docs);
}

static WindowBits *match_descendants(Matches matches, const ViewSegment *level, Task *task,
                                     Arena *arena, Error *err)
{
    uint32_t windows = window_count(matches.segment->doc_count);
    WindowBits *roots = agg_array(arena, WindowBits, windows + window_count(level->doc_count), err);
    if (!roots)
        return NULL;
    for (uint32_t window = 0; window < windows; window++) {
        match_window(matches, window, &roots[window]);
        if (!task_check(task, err))
            return NULL;
    }
    LevelLink *link = level_link_create(arena);
    level_link_bind(link, matches.segment->segment, level->segment);
    level_link_expand(link, roots, roots + windows);
    return roots + windows;
}

static bool derive_windows(const DerivedBuild *build, size_t index, DerivedSink *sink, Error *err)
{
    const Deriver *deriver = build->deriver;
    const ShardContext *shard = build->shard;
    const ViewSegment *segment = sink->segment;
    Matches matches = {&context_root(shard)->view->items[index], NULL};
    if (build->weight &&
        !(matches.matcher = weight_matcher(build->weight, matches.segment, sink->arena, err)))
        return false;
    const WindowBits *nested = NULL;
    if (shard->level.len &&
        !(nested = match_descendants(matches, segment, shard->task, sink->arena, err)))
        return false;
    void *state = deriver->open(deriver, segment, sink->arena);
    ScoredDocs *listed = arena_alloc_raw(sink->arena, sizeof *listed);
    for (uint32_t window = 0; window < window_count(segment->doc_count); window++) {
        WindowBits docs;
        if (nested)
            docs = nested[window];
        else
            match_window(matches, window, &docs);
        if (window_is_empty(&docs))
            continue;
        bool is_scored = deriver->needs_scores && matches.matcher;
        if (is_scored)
            matcher_score_list(matches.matcher, window, &docs, listed);
        else
            listed->count = window_list(&docs, listed->offsets);
        for (uint32_t i = 0; deriver->needs_scores && !is_scored && i < listed->count; i++)
            listed->scores[i] = 1;
        DocBatch batch = {window, listed->count, listed->offsets, &docs,
                          listed->count == view_window_docs(segment, window)};
        sink->batch = &batch;
        if (!deriver->derive(state, &batch, deriver->needs_scores ? listed->scores : NULL, sink,
                             err) ||
            (deriver->kind != COLUMN_ORDINAL && !write_values(sink, deriver->kind, err)) ||
            !context_check(shard, err))
            return false;
    }
    return true;
}

static bool derive_segment(void *context, size_t index, Error *err)
{
    const DerivedBuild *build = context;
    const ViewSegment *segment = &build->shard->view->items[index];
    build->values->items[index].segment = segment->segment;
    if (segment->live_count == 0)
        return true;
    Arena *lasting = arena_create_child(build->shard->arena);
    DerivedSink sink = {.arena = arena_create_child(lasting),
                        .lasting = lasting,
                        .result = &build->values->items[index],
                        .stored = arena_new(lasting, DerivedFile),
                        .segment = segment,
                        .keeps_repeats = build->deriver->keeps_repeats,
                        .out = segment_writer_create(NULL, err)};
    sink.stored->budget = arena_budget(lasting);
    arena_defer(lasting, close_file, sink.stored);
    term_table_init(&sink.table, sink.stored->budget);
    bool ok = end_sink(&sink, build->deriver->kind, derive_windows(build, index, &sink, err), err);
    arena_free(sink.arena);
    return ok;
}

const DerivedValues *derived_values_build(const Deriver *deriver, const ShardContext *shard,
                                          Error *err)
{
    DerivedBuild build = {deriver, shard, NULL, arena_new(shard->arena, DerivedValues)};
    size_t segments = shard->view->len;
    *build.values = (DerivedValues){arena_array(shard->arena, DerivedSegment, segments), segments};
    const Query *query = deriver->reads_all ? shard->filter : shard->aggregated;
    if (deriver->needs_scores && shard->level.len) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "[_score] is not supported in a script below a [nested] aggregation");
        return NULL;
    }
    if (query &&
        !(build.weight = query_bind(query, context_root(shard), deriver->needs_scores, err)))
        return NULL;
    return cpu_parallel_if_slow(segments, derive_segment, &build, err) ? build.values : NULL;
}

const DerivedSegment *derived_values_segment(const DerivedValues *values,
                                             const ViewSegment *segment)
{
    const DerivedSegment *derived = values->items;
    while (derived->segment != segment->segment)
        derived++;
    return derived;
}
