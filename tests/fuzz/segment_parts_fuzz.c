/* Writes a column and sources of the input, then lets the input change the stored bytes. A file in
 * memory is not hashed, so the changes reach the readers. */
#include "segment/column/block.h"
#include "segment/column/writer.h"
#include "segment/source/writer.h"
#include <stdlib.h>

enum { DOCS = 2500, SOURCES = 40, CHANGES_MAX = 8 };

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Records of a gap to the next document, a repeat count and a step from key to key. */
static void write_column(WireReader in, SegmentWriter *out, Buf *directory)
{
    ColumnWriter *writer = column_writer_create(out, wire_get_fixed(&in, 1) % COLUMN_ORDINAL, DOCS);
    uint64_t key = 0;
    for (uint32_t doc = 0; !in.failed;) {
        uint32_t gap = (uint8_t)wire_get_fixed(&in, 1), repeats = (uint8_t)wire_get_fixed(&in, 1);
        uint64_t step = (uint64_t)wire_get_signed(&in);
        for (uint32_t i = 0; i <= repeats && doc < DOCS; i++, doc += gap) {
            column_writer_add(writer, &doc, &(int64_t){(int64_t)key}, 1);
            key += gap ? step : 0;
        }
    }
    column_writer_finish(writer, directory);
}

static void write_sources(Str text, SegmentWriter *out, Buf *directory)
{
    SourceCodec *codec = source_codec_create();
    SourceWriter *writer = source_writer_create(codec, out);
    for (size_t i = 0; i < SOURCES; i++)
        source_writer_add(writer, str_skip(text, text.len * i / SOURCES));
    source_writer_finish(writer, out, directory);
    source_writer_free(writer);
    source_codec_free(codec);
}

static void read_column(const Column *column, Arena *arena)
{
    ColumnReader *reader = column_reader_create(arena);
    column_reader_bind(reader, column);
    KeyRange range = {column->bounds.min / 2, column->bounds.max / 2};
    for (uint32_t window = 0; window < window_count(DOCS); window++) {
        WindowBits docs;
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        window_fill(&docs, column_window_docs(DOCS, window));
        column_read_keys(reader,
                         &(DocBatch){window, window_list(&docs, offsets), offsets, &docs, true});
        column_keep_range(reader, window, range, &docs);
        column_read_doubles(
            reader, &(DocBatch){window, window_list(&docs, offsets), offsets, &docs, false});
        column_summary(column, window, &(BlockSummary){0});
        column_first_key(column, window_base(window) + 7, &(int64_t){0});
        if (column_next_window(column, window, NO_WINDOW, range) < window)
            abort();
    }
}

static void read_parts(const SegmentFile *file)
{
    Error err;
    Budget budget;
    budget_init(&budget, "fuzz", 16 << 20, NULL);
    Arena *arena = arena_create(&budget);
    WireReader in = wire_reader(segment_file_directory(file));
    Column column;
    if (column_open(&column, file, DOCS, &in))
        read_column(&column, arena);
    SourceStore *store = source_store_open(file, SOURCES, &in);
    SourceReader *reader = source_reader_create(arena);
    for (uint32_t doc = 0; store && doc < SOURCES; doc += 3)
        source_read(reader, store, doc, &(Str){0}, &err);
    source_store_close(store);
    arena_free(arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Error err;
    Buf directory = {0};
    WireReader in = wire_reader((Str){(const char *)data, size});
    size_t change_count = wire_get_fixed(&in, 1) % CHANGES_MAX;
    WireReader changes = wire_reader(wire_get_bytes(&in, 3 * change_count));
    SegmentWriter *out = segment_writer_create(NULL, &err);
    write_column(in, out, &directory);
    write_sources((Str){(const char *)data, size}, out, &directory);
    SegmentFile *file = segment_writer_finish(out, buf_str(&directory), &err);
    for (size_t i = 0; i < change_count; i++) {
        uint64_t at = wire_get_fixed(&changes, 2) % file->paged_size;
        ((uint8_t *)file->data)[at] = (uint8_t)wire_get_fixed(&changes, 1);
    }
    read_parts(file);
    if (change_count == 0 && !segment_file_check(file, &err))
        abort();
    segment_file_close(file);
    buf_free(&directory);
    return 0;
}
