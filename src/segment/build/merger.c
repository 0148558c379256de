#include "base/memory.h"
#include "segment/build/merge.h"
#include "segment/level.h"

void merge_open_source(MergeSource *source, Arena *arena, const Segment *segment,
                       const WindowBits *live, uint32_t first_doc)
{
    uint32_t docs = segment_doc_count(segment);
    *source = (MergeSource){.segment = segment,
                            .live = live,
                            .first_doc = first_doc,
                            .live_count = docs,
                            .reader = column_reader_create(arena),
                            .cursor = terms_cursor_create(arena)};
    if (!live)
        return;
    source->word_docs = arena_array(arena, uint32_t, window_count(docs) * WINDOW_WORDS);
    source->live_count = 0;
    for (uint32_t window = 0; window < window_count(docs); window++) {
        WindowBits bits = merge_live_window(source, window);
        for (uint32_t i = 0; i < WINDOW_WORDS; i++) {
            source->word_docs[window * WINDOW_WORDS + i] = first_doc + source->live_count;
            source->live_count += (uint32_t)__builtin_popcountll(bits.words[i]);
        }
    }
    if (source->live_count == docs)
        source->live = NULL;
}

void merge_forget_numbers(Merge *merge)
{
    VEC_FOR_EACH(source, &merge->sources) {
        free(source->new_docs);
        source->new_docs = NULL;
    }
}

bool merge_check_progress(const Merge *merge, Error *err)
{
    VEC_FOR_EACH(source, &merge->sources)
        if (!segment_check(source->segment, err))
            return false;
    if (merge_is_cancelled(merge))
        return error_set(err, ERR_CANCELLED, "the merge was cancelled");
    return segment_writer_check(merge->output->file, err);
}

typedef struct TermCounts {
    const SegmentOutput *output;
    uint32_t *docs; /* By ordinal. */
} TermCounts;

static void count_ordinals(void *context, const uint32_t *docs, const int64_t *keys, size_t count)
{
    const TermCounts *counts = context;
    for (size_t i = 0; i < count; i++)
        counts->docs[keys[i]] += output_weight(counts->output, docs[i]);
}

static bool merge_ordinal_field(Merge *merge, Error *err)
{
    VEC_FOR_EACH(source, &merge->sources) {
        if (!source->field)
            continue;
        source->ordinals = memory_array(uint32_t, source->field->terms->count);
        if (source->field->postings == POSTINGS_NONE)
            merge_scan_source(
                merge, source, NULL,
                (ValueSink){count_ordinals, &(TermCounts){merge->output, source->ordinals}});
    }
    merge_terms(merge);
    bool ok = merge_check_progress(merge, err);
    if (ok)
        output_column(merge->output, (ValueSource){merge_scan_column, merge});
    VEC_FOR_EACH(source, &merge->sources) {
        free(source->ordinals);
        source->ordinals = NULL;
    }
    return ok;
}

static bool has_own_terms(const SegmentField *field)
{
    return field->terms && !field->value_index;
}

static bool merge_field(Merge *merge, Error *err)
{
    const SegmentField *model = NULL;
    VEC_FOR_EACH(source, &merge->sources) {
        const SegmentField *field = source->field;
        model = model ? model : field;
        if (field &&
            (field->column->kind != model->column->kind || field->postings != model->postings ||
             has_own_terms(field) != has_own_terms(model)))
            return error_set(err, ERR_INTERNAL, "segments differ in the type of field [%.*s]",
                             STR_ARG(field->name));
    }
    if (!model)
        return true;

    FieldSchema schema = {
        .name = model->name, .column = model->column->kind, .postings = model->postings};
    output_begin_field(merge->output, &schema);
    if (schema.column == COLUMN_ORDINAL) {
        if (!merge_ordinal_field(merge, err))
            return false;
    } else {
        output_column(merge->output, (ValueSource){merge_scan_column, merge});
        if (has_own_terms(model))
            merge_terms(merge);
    }
    output_end_field(merge->output);
    return merge_check_progress(merge, err);
}

static const SegmentField *coming_field(const MergeSource *source)
{
    size_t count;
    const SegmentField *fields = segment_fields(source->segment, &count);
    return source->next_field < count ? &fields[source->next_field] : NULL;
}

/* Points the sources at the field with the next name. False after the last. */
static bool next_field(Merge *merge)
{
    const SegmentField *least = NULL;
    VEC_FOR_EACH(source, &merge->sources) {
        const SegmentField *field = coming_field(source);
        if (field && (!least || str_compare(field->name, least->name) < 0))
            least = field;
    }
    if (!least)
        return false;
    VEC_FOR_EACH(source, &merge->sources) {
        source->field = coming_field(source);
        bool present = source->field && str_equals(source->field->name, least->name);
        if (present) {
            source->next_field++;
            /* Dimensions come later, with the runs. */
            present = !source->field->column->by_run && merge_has_live_values(merge, source);
        }
        if (!present)
            source->field = NULL;
    }
    return true;
}

static bool check_doc_count(uint64_t doc_count, Error *err)
{
    return (doc_count > 0 && doc_count <= SEGMENT_MAX_DOCS) ||
           error_set(err, ERR_INTERNAL, "a segment cannot hold %llu documents",
                     (unsigned long long)doc_count);
}

/* Opens the level at `path` under one source, and counts the children of each new parent in
 * `counts`. Returns the old first children. */
static const uint32_t *open_level(MergeSource *source, Arena *arena, const MergeSource *above,
                                  Str path, uint32_t first_doc, uint32_t *counts)
{
    const Segment *level = segment_level(above->segment, path);
    uint32_t parent_count = segment_doc_count(above->segment);
    LevelLink *link = level_link_create(arena);
    level_link_bind(link, above->segment, level);
    uint32_t *starts = arena_array(arena, uint32_t, parent_count + 1);
    for (uint32_t doc = 0; doc <= parent_count; doc++)
        starts[doc] = doc;
    level_link_starts(link, starts, parent_count + 1);
    if (starts[0] != 0 || starts[parent_count] != segment_doc_count(level))
        segment_file_mark_damaged(segment_file(level));
    for (uint32_t doc = 0; doc < parent_count; doc++)
        if (merge_is_live(above, doc))
            counts[merge_new_doc(above, doc)] = starts[doc + 1] - starts[doc];

    WindowBits *live = NULL;
    if (above->live) {
        live = arena_array(arena, WindowBits, window_count(segment_doc_count(level)) + 1);
        level_link_expand(link, above->live, live);
    }
    merge_open_source(source, arena, level, live, first_doc);
    return starts;
}

static void number_children(MergeSource *source, const MergeSource *above,
                            const uint32_t *old_starts, const uint32_t *new_starts)
{
    source->new_docs = memory_array(uint32_t, segment_doc_count(source->segment) + 1);
    for (uint32_t parent = 0; parent < segment_doc_count(above->segment); parent++) {
        if (!merge_is_live(above, parent))
            continue;
        uint32_t next = new_starts[above->new_docs[parent]];
        for (uint32_t doc = old_starts[parent]; doc < old_starts[parent + 1]; doc++)
            source->new_docs[doc] = next++;
    }
}

static bool merge_level(const Merge *above, LevelSchema schema, Error *err)
{
    Arena *arena = arena_create(NULL);
    size_t count = above->sources.len;
    Merge merge = *above;
    merge.sources.items = arena_array(arena, MergeSource, count);
    const uint32_t **old_starts = arena_array(arena, const uint32_t *, count);
    uint32_t *starts = arena_array(arena, uint32_t, above->doc_count + 1);
    uint64_t doc_count = 0;
    for (size_t i = 0; i < count; i++) {
        old_starts[i] = open_level(&merge.sources.items[i], arena, &above->sources.items[i],
                                   schema.path, (uint32_t)doc_count, starts + 1);
        doc_count += merge.sources.items[i].live_count;
    }
    bool ok = merge_check_progress(above, err);
    if (ok && doc_count > 0 && (ok = check_doc_count(doc_count, err))) {
        merge.doc_count = (uint32_t)doc_count;
        sum_counts(starts, above->doc_count);
        for (size_t i = 0; merge.interleaved && i < count; i++)
            number_children(&merge.sources.items[i], &above->sources.items[i], old_starts[i],
                            starts);
        output_begin_level(merge.output, schema, starts, above->doc_count);
        ok = merge_content(&merge, err);
    }
    merge_forget_numbers(&merge);
    arena_free(arena);
    return ok;
}

static bool is_first_with_level(const Merge *merge, const MergeSource *source, Str path)
{
    for (const MergeSource *other = merge->sources.items; other < source; other++)
        if (segment_doc_count(segment_level(other->segment, path)) > 0)
            return false;
    return true;
}

bool merge_content(Merge *merge, Error *err)
{
    bool ok = true;
    while (ok && next_field(merge))
        ok = merge_field(merge, err);
    VEC_FOR_EACH(source, &merge->sources) {
        size_t count;
        const Segment *const *levels = segment_levels(source->segment, &count);
        for (size_t i = 0; ok && i < count; i++) {
            LevelSchema schema = {segment_path(levels[i]), segment_path(source->segment)};
            if (segment_parent(levels[i]) == source->segment &&
                is_first_with_level(merge, source, schema.path))
                ok = merge_level(merge, schema, err);
        }
    }
    return ok;
}

static SegmentOrder common_order(const Merge *merge)
{
    SegmentOrder order = segment_order(merge->sources.items[0].segment);
    VEC_FOR_EACH(source, &merge->sources)
        if (!segment_orders_equal(order, segment_order(source->segment)))
            return (SegmentOrder){0};
    return order;
}

static Segment *write_merged(Merge *merge, SourceCodec *codec, const char *path, Error *err)
{
    SegmentOrder order = common_order(merge);
    if (order.len > 0 && merge->sources.len > 1)
        merge_number_in_order(merge, order);
    if (!output_open(merge->output, path, merge->doc_count, err))
        return NULL;
    bool is_series = merge->output->is_series =
        segment_meta_field(merge->sources.items[0].segment, META_TSID);
    if (merge_check_progress(merge, err) && merge_stored_source(merge, codec, order, err) &&
        merge_content(merge, err) && (!is_series || merge_runs(merge, err)) &&
        merge_check_progress(merge, err))
        return output_finish(merge->output, err);
    output_abandon(merge->output);
    return NULL;
}

Segment *segment_merge_numbered(const MergeInput *inputs, size_t count, SourceCodec *codec,
                                bool dense, const char *path, const _Atomic bool *cancelled,
                                uint32_t **new_docs, Error *err)
{
    Arena *arena = arena_create(NULL);
    MergeSource *sources = arena_array(arena, MergeSource, count);
    uint64_t doc_count = 0;
    for (size_t i = 0; i < count; i++) {
        merge_open_source(&sources[i], arena, inputs[i].segment, inputs[i].live,
                          (uint32_t)doc_count);
        doc_count += sources[i].live_count;
    }
    SegmentOutput output;
    Merge merge = {
        {sources, count, count}, cancelled, &output, (uint32_t)doc_count, .dense = dense};
    Segment *merged =
        check_doc_count(doc_count, err) ? write_merged(&merge, codec, path, err) : NULL;
    for (size_t i = 0; merged && new_docs && i < count; i++) {
        new_docs[i] = sources[i].new_docs;
        sources[i].new_docs = NULL;
    }
    merge_forget_numbers(&merge);
    arena_free(arena);
    return merged;
}

Segment *segment_merge(const MergeInput *inputs, size_t count, SourceCodec *codec, const char *path,
                       const _Atomic bool *cancelled, Error *err)
{
    return segment_merge_numbered(inputs, count, codec, false, path, cancelled, NULL, err);
}
