#include "segment/build/output.h"
#include "base/memory.h"
#include "segment/build/value_index.h"
#include "segment/column/writer.h"
#include "segment/directory.h"

/* Sorting this many takes 64 MB. */

bool output_open(SegmentOutput *output, const char *path, uint32_t doc_count, Error *err)
{
    *output = (SegmentOutput){.file = segment_writer_create(path, err), .doc_count = doc_count};
    if (!output->file)
        return false;
    output->terms = terms_writer_create(output->file);
    wire_put_varint(&output->directory, doc_count);
    return true;
}

static void release(SegmentOutput *output)
{
    terms_writer_free(output->terms);
    buf_free(&output->directory);
    buf_free(&output->column_descriptor);
    free(output->norms);
}

Segment *output_finish(SegmentOutput *output, Error *err)
{
    SegmentFile *file = segment_writer_finish(output->file, buf_str(&output->directory), err);
    release(output);
    return file ? segment_open(file, err) : NULL;
}

void output_abandon(SegmentOutput *output)
{
    segment_writer_abandon(output->file);
    release(output);
}

/* A column with one number for each of `count` documents, but for those of NO_DOC. */
static void write_table(SegmentOutput *output, const uint32_t *numbers, uint32_t count)
{
    ColumnWriter *column = column_writer_create(output->file, COLUMN_LONG, count);
    uint32_t docs[WINDOW_DOCS];
    int64_t keys[WINDOW_DOCS];
    for (uint32_t base = 0; base < count; base += WINDOW_DOCS) {
        uint32_t len = 0;
        for (uint32_t doc = base; doc < MIN(count, base + WINDOW_DOCS); doc++) {
            docs[len] = doc;
            keys[len] = numbers[doc];
            len += numbers[doc] != NO_DOC;
        }
        column_writer_add(column, docs, keys, len);
    }
    column_writer_finish(column, &output->directory);
}

void output_sources(SegmentOutput *output, SourceWriter *sources, uint32_t count,
                    SegmentOrder order, const uint32_t *slots)
{
    wire_put_varint(&output->directory, count);
    source_writer_finish(sources, output->file, &output->directory);
    segment_order_encode(order, &output->directory);
    wire_put_varint(&output->directory, slots != NULL);
    if (slots)
        write_table(output, slots, output->doc_count);
}

void output_begin_level(SegmentOutput *output, LevelSchema level, const uint32_t *starts,
                        uint32_t parent_count)
{
    output->doc_count = starts[parent_count];
    free(output->norms);
    output->norms = NULL;
    wire_put_str(&output->directory, STR(""));
    wire_put_str(&output->directory, level.path);
    wire_put_str(&output->directory, level.parent);
    wire_put_varint(&output->directory, output->doc_count);
    uint32_t *parents = memory_array(uint32_t, output->doc_count);
    for (uint32_t parent = 0; parent < parent_count; parent++)
        for (uint32_t doc = starts[parent]; doc < starts[parent + 1]; doc++)
            parents[doc] = parent;
    write_table(output, parents, output->doc_count);
    free(parents);
    write_table(output, starts, parent_count + 1);
}

void output_begin_runs(SegmentOutput *output, const SeriesTable *series)
{
    size_t count = output->doc_count = series->count;
    output->run_starts = series->starts;
    segment_writer_align(output->file, sizeof(int64_t));
    wire_put_str(&output->directory, STR(""));
    wire_put_str(&output->directory, STR(""));
    wire_put_varint(&output->directory, count);
    wire_put_varint(&output->directory, segment_writer_offset(output->file));
    segment_writer_append(output->file, series->times, count * sizeof *series->times);
    segment_writer_append(output->file, series->tsids, count * sizeof *series->tsids);
    segment_writer_append(output->file, series->starts, (count + 1) * sizeof *series->starts);
}

void output_begin_field(SegmentOutput *output, const FieldSchema *field)
{
    output->field = *field;
    output->column_descriptor.len = 0;
    output->has_terms = false;
    output->value_count = 0;
    output->docs_with_value = 0;
    output->last_doc = NO_DOC;
    /* Never cleared: a field's terms occur only in documents whose norm it has set. */
    if (field->column == COLUMN_NORM && !output->norms)
        output->norms = memory_zeroed(output->doc_count);
}

static void add_values(void *context, const uint32_t *docs, const int64_t *keys, size_t count)
{
    SegmentOutput *output = context;
    if (count == 0)
        return;
    column_writer_add(output->column, docs, keys, count);
    uint32_t new_docs = 0;
    if (output->field.column == COLUMN_NORM) {
        uint8_t *norms = output->norms;
        for (size_t i = 0; i < count; i++) {
            norms[docs[i]] = (uint8_t)keys[i];
            new_docs += keys[i] != 0;
        }
    } else if (output->run_starts) {
        for (size_t i = 0; i < count; i++) {
            uint32_t weight = output_weight(output, docs[i]);
            new_docs += docs[i] != (i ? docs[i - 1] : output->last_doc) ? weight : 0;
            output->value_count += weight - 1;
        }
    } else {
        new_docs = docs[0] != output->last_doc;
        for (size_t i = 1; i < count; i++)
            new_docs += docs[i] != docs[i - 1];
    }
    output->docs_with_value += new_docs;
    output->value_count += count;
    output->last_doc = docs[count - 1];
}

void output_column(SegmentOutput *output, ValueSource values)
{
    output->values = values;
    output->column = column_writer_create(output->file, output->field.column, output->doc_count);
    if (output->is_series && !output->run_starts)
        column_writer_expect_samples(output->column);
    values.scan(values.context, (ValueSink){add_values, output});
    output->overlap = column_writer_finish(output->column, &output->column_descriptor);
}

void output_begin_terms(SegmentOutput *output)
{
    const FieldSchema *field = &output->field;
    bool is_id = str_equals(field->name, meta_schemas[META_ID].name);
    terms_writer_begin(output->terms,
                       (TermsOptions){
                           .detail = field->postings,
                           .norms = field->column == COLUMN_NORM ? output->norms : NULL,
                           .filter_terms = is_id ? output->doc_count : 0,
                       });
}

void output_end_terms(SegmentOutput *output)
{
    terms_writer_finish(output->terms);
    output->has_terms = true;
}

void output_end_field(SegmentOutput *output)
{
    const FieldSchema *field = &output->field;
    FieldTerms terms = output->has_terms ? FIELD_OWN_TERMS : FIELD_WITHOUT_TERMS;
    if (!output->has_terms && !output->is_series && field->column == COLUMN_LONG &&
        field->postings == POSTINGS_DOCS &&
        value_index_pays(output->doc_count, output->docs_with_value, output->overlap)) {
        output_begin_terms(output);
        value_index_write(output->terms, output->values, output->value_count,
                          VALUE_INDEX_PASS_VALUES);
        output_end_terms(output);
        terms = FIELD_VALUE_INDEX;
    }
    Buf *directory = &output->directory;
    wire_put_str(directory, field->name);
    wire_put_varint(directory, field->column);
    wire_put_varint(directory, field->postings);
    wire_put_varint(directory, terms);
    buf_append_str(directory, buf_str(&output->column_descriptor));
    if (output->has_terms)
        terms_writer_describe(output->terms, output->docs_with_value, directory);
    if (output->run_starts) {
        wire_put_varint(directory, output->docs_with_value);
        wire_put_varint(directory, output->value_count);
    }
}
