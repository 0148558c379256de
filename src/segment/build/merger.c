#include "base/memory.h"
#include "segment/build/merge.h"

static WindowBits live_in_window(const MergeSource *source, uint32_t window)
{
    WindowBits bits;
    window_fill(&bits, MIN(segment_doc_count(source->segment) - window_base(window), WINDOW_DOCS));
    if (source->live)
        window_and(&bits, &source->live[window]);
    return bits;
}

static void open_source(MergeSource *source, Arena *arena, MergeInput input, uint32_t first_doc)
{
    uint32_t docs = segment_doc_count(input.segment);
    *source = (MergeSource){.segment = input.segment,
                            .live = input.live,
                            .first_doc = first_doc,
                            .live_count = docs,
                            .cursor = terms_cursor_create(arena)};
    if (!input.live)
        return;
    source->word_docs = arena_array(arena, uint32_t, window_count(docs) * WINDOW_WORDS);
    source->live_count = 0;
    for (uint32_t window = 0; window < window_count(docs); window++) {
        WindowBits bits = live_in_window(source, window);
        for (uint32_t i = 0; i < WINDOW_WORDS; i++) {
            source->word_docs[window * WINDOW_WORDS + i] = first_doc + source->live_count;
            source->live_count += (uint32_t)__builtin_popcountll(bits.words[i]);
        }
    }
    if (source->live_count == docs)
        source->live = NULL;
}

static bool check_progress(Merge *merge, Error *err)
{
    VEC_FOR_EACH(source, &merge->sources)
        if (!segment_check(source->segment, err))
            return false;
    if (merge_is_cancelled(merge))
        return error_set(err, ERR_CANCELLED, "the merge was cancelled");
    return segment_writer_check(merge->output.file, err);
}

/* The next window in which live documents have the field, and those documents. */
static uint32_t next_window(Merge *merge, const MergeSource *source, uint32_t from,
                            WindowBits *docs)
{
    uint32_t end = window_count(segment_doc_count(source->segment));
    for (; !merge_is_cancelled(merge); from++) {
        from = column_next_window(source->field->column, from, end, KEY_RANGE_ALL);
        if (from == NO_WINDOW)
            break;
        *docs = live_in_window(source, from);
        column_keep_present(merge->reader, from, docs);
        if (!window_is_empty(docs))
            return from;
    }
    return NO_WINDOW;
}

static bool keys_are_below(const ColumnValues *values, uint64_t limit)
{
    bool below = true;
    for (uint32_t i = 0; i < values->count; i++)
        below &= (uint64_t)values->keys[i] < limit;
    return below;
}

/* Streams the live values of one source with their new documents, and their old keys. */
static void scan_source(Merge *merge, const MergeSource *source, ValueSink sink)
{
    const SegmentField *field = source->field;
    VEC(uint32_t) docs = {0};
    WindowBits bits;
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    column_reader_bind(merge->reader, field->column);
    for (uint32_t window = 0; (window = next_window(merge, source, window, &bits)) != NO_WINDOW;
         window++) {
        DocBatch batch = {window, window_list(&bits, offsets), offsets, &bits, false};
        batch.whole = batch.count == WINDOW_DOCS;
        ColumnValues values = column_read_keys(merge->reader, &batch);
        if (source->ordinals && !keys_are_below(&values, field->terms->count))
            segment_file_mark_damaged(segment_file(source->segment));
        if (segment_file(source->segment)->damaged)
            break;
        vec_reserve(NULL, &docs, values.count);
        for (uint32_t i = 0; i < values.count; i++)
            docs.items[i] = merge_new_doc(source, window_base(window) +
                                                      offsets[values.rows ? values.rows[i] : i]);
        sink.add(sink.context, docs.items, values.keys, values.count);
    }
    free(docs.items);
}

typedef struct Remapper {
    const uint32_t *ordinals;
    ValueSink next;
} Remapper;

static void remap_ordinals(void *context, const uint32_t *docs, const int64_t *keys, size_t count)
{
    const Remapper *remapper = context;
    int64_t mapped[WINDOW_DOCS];
    for (size_t at = 0; at < count; at += WINDOW_DOCS) {
        size_t len = MIN(count - at, WINDOW_DOCS);
        for (size_t i = 0; i < len; i++)
            mapped[i] = remapper->ordinals[keys[at + i]];
        remapper->next.add(remapper->next.context, docs + at, mapped, len);
    }
}

static void scan_column(void *context, ValueSink sink)
{
    Merge *merge = context;
    VEC_FOR_EACH(source, &merge->sources) {
        Remapper remapper = {source->ordinals, sink};
        if (source->field)
            scan_source(merge, source,
                        source->ordinals ? (ValueSink){remap_ordinals, &remapper} : sink);
    }
}

static void count_ordinals(void *context, const uint32_t *docs UNUSED, const int64_t *keys,
                           size_t count)
{
    uint32_t *counts = context;
    for (size_t i = 0; i < count; i++)
        counts[keys[i]]++;
}

static bool merge_ordinal_field(Merge *merge, Error *err)
{
    VEC_FOR_EACH(source, &merge->sources) {
        if (!source->field)
            continue;
        source->ordinals = memory_array(uint32_t, source->field->terms->count);
        if (source->field->postings == POSTINGS_NONE)
            scan_source(merge, source, (ValueSink){count_ordinals, source->ordinals});
    }
    merge_terms(merge);
    bool ok = check_progress(merge, err);
    if (ok)
        output_column(&merge->output, (ValueSource){scan_column, merge});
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
    output_begin_field(&merge->output, &schema);
    if (schema.column == COLUMN_ORDINAL) {
        if (!merge_ordinal_field(merge, err))
            return false;
    } else {
        output_column(&merge->output, (ValueSource){scan_column, merge});
        if (has_own_terms(model))
            merge_terms(merge);
    }
    output_end_field(&merge->output);
    return check_progress(merge, err);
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
            WindowBits docs;
            source->next_field++;
            column_reader_bind(merge->reader, source->field->column);
            present = next_window(merge, source, 0, &docs) != NO_WINDOW;
        }
        if (!present)
            source->field = NULL;
    }
    return true;
}

static bool merge_stored_source(Merge *merge, SourceCodec *codec, Error *err)
{
    SourceWriter *writer = source_writer_create(codec, merge->output.file);
    bool ok = true;
    VEC_FOR_EACH(source, &merge->sources)
        ok = ok && check_progress(merge, err) &&
             source_writer_add_store(writer, segment_source(source->segment), source->live, err);
    if (ok)
        source_writer_finish(writer, merge->output.file, &merge->output.directory);
    source_writer_free(writer);
    return ok;
}

static Segment *write_merged(Merge *merge, uint64_t doc_count, SourceCodec *codec, const char *path,
                             Error *err)
{
    if (doc_count == 0 || doc_count > SEGMENT_MAX_DOCS) {
        error_set(err, ERR_INTERNAL, "a segment cannot hold %llu documents",
                  (unsigned long long)doc_count);
        return NULL;
    }
    if (!output_open(&merge->output, path, (uint32_t)doc_count, err))
        return NULL;
    bool ok = merge_stored_source(merge, codec, err);
    while (ok && next_field(merge))
        ok = merge_field(merge, err);
    if (ok && check_progress(merge, err))
        return output_finish(&merge->output, err);
    output_abandon(&merge->output);
    return NULL;
}

Segment *segment_merge(const MergeInput *inputs, size_t count, SourceCodec *codec, const char *path,
                       const _Atomic bool *cancelled, Error *err)
{
    Arena *arena = arena_create(NULL);
    Merge merge = {.sources = {arena_array(arena, MergeSource, count), count, count},
                   .cancelled = cancelled,
                   .reader = column_reader_create(arena)};
    uint64_t doc_count = 0;
    for (size_t i = 0; i < count; i++) {
        open_source(&merge.sources.items[i], arena, inputs[i], (uint32_t)doc_count);
        doc_count += merge.sources.items[i].live_count;
    }
    Segment *merged = write_merged(&merge, doc_count, codec, path, err);
    arena_free(arena);
    return merged;
}
