/* Writes the format of segment/column/block.h. */
#include "segment/column/writer.h"
#include "base/memory.h"
#include "base/vec.h"
#include "segment/column/block.h"

enum { OVERLAP_SAMPLES = 64 };

/* Values that wait for their block. Documents count from the start of `window`. */
typedef struct Pending {
    uint32_t window;
    VEC(uint16_t) docs;
    VEC(int64_t) keys;
} Pending;

struct ColumnWriter {
    SegmentWriter *out;
    ColumnKind kind;
    bool has_samples;
    uint32_t segment_docs;
    uint64_t start_offset;
    uint32_t doc_count;
    uint64_t value_count;
    Pending current, pool;
    VEC(int64_t) ends;
    Buf payload, scratch;
    /* For each block. */
    VEC(KeyRange) bounds;
    VEC(BlockEntry) entries;
    VEC(uint32_t) first_windows;
    VEC(int64_t) samples;
};

ColumnWriter *column_writer_create(SegmentWriter *out, ColumnKind kind, uint32_t segment_docs)
{
    ColumnWriter *writer = memory_new(ColumnWriter);
    writer->out = out;
    writer->kind = kind;
    writer->segment_docs = segment_docs;
    writer->start_offset = segment_writer_offset(out);
    return writer;
}

void column_writer_expect_samples(ColumnWriter *writer)
{
    writer->has_samples = true;
}

/* Completes the block that `payload` begins, and empties `pending`. */
static void write_block(ColumnWriter *writer, Pending *pending, uint32_t doc_count)
{
    const int64_t *keys = pending->keys.items;
    uint32_t count = (uint32_t)pending->keys.len;
    NumberType type = column_number_type(writer->kind);
    bool summed = writer->kind != COLUMN_ORDINAL && writer->kind != COLUMN_NORM;
    BlockEntry entry = {
        .offset = segment_writer_offset(writer->out),
        .sum = summed ? number_sum(keys, count, type) : 0,
        .values =
            (summed && writer->has_samples ? number_block_encode_samples : number_block_encode)(
                keys, count, type, &writer->scratch, &writer->payload),
        .doc_count = doc_count,
    };
    segment_writer_append(writer->out, writer->payload.data, writer->payload.len);
    vec_push(NULL, &writer->entries, entry);
    vec_push(NULL, &writer->bounds, number_bounds(keys, count));
    vec_push(NULL, &writer->first_windows, pending->window);
    vec_push(NULL, &writer->samples, keys[count / 2]);
    writer->payload.len = pending->docs.len = pending->keys.len = 0;
}

static void write_pool(ColumnWriter *writer)
{
    Pending *pool = &writer->pool;
    if (pool->keys.len == 0)
        return;
    buf_append(&writer->payload, pool->docs.items, pool->docs.len * sizeof(uint16_t));
    write_block(writer, pool, 0);
}

static void move_to_pool(ColumnWriter *writer)
{
    Pending *current = &writer->current, *pool = &writer->pool;
    if (current->window - pool->window >= POOL_WINDOWS ||
        pool->keys.len + current->keys.len > POOL_VALUES)
        write_pool(writer);
    if (pool->keys.len == 0)
        pool->window = current->window;
    uint32_t base = window_base(current->window - pool->window);
    for (size_t i = 0; i < current->keys.len; i++) {
        vec_push(NULL, &pool->docs, (uint16_t)(base + current->docs.items[i]));
        vec_push(NULL, &pool->keys, current->keys.items[i]);
    }
    current->docs.len = current->keys.len = 0;
}

static void append_bitmap(ColumnWriter *writer)
{
    WindowBits present = {0};
    VEC_FOR_EACH(doc, &writer->current.docs)
        window_add(&present, *doc);
    buf_append(&writer->payload, &present, sizeof present);
}

static void append_ends(ColumnWriter *writer)
{
    const uint16_t *docs = writer->current.docs.items;
    size_t count = writer->current.docs.len;
    writer->ends.len = 0;
    for (size_t end = 1; end <= count; end++)
        if (end == count || docs[end] != docs[end - 1])
            vec_push(NULL, &writer->ends, (int64_t)end);
    NumberHead head = {0};
    size_t head_at = writer->payload.len;
    buf_append(&writer->payload, &head, sizeof head);
    head = number_block_encode(writer->ends.items, (uint32_t)writer->ends.len, NUMBER_INTEGER,
                               &writer->scratch, &writer->payload);
    memcpy(writer->payload.data + head_at, &head, sizeof head);
}

static void end_window(ColumnWriter *writer)
{
    Pending *current = &writer->current;
    size_t count = current->docs.len;
    if (count == 0)
        return;
    uint32_t doc_count = 1;
    for (size_t i = 1; i < count; i++)
        doc_count += current->docs.items[i] != current->docs.items[i - 1];
    writer->doc_count += doc_count;
    writer->value_count += count;

    bool full = doc_count == column_window_docs(writer->segment_docs, current->window);
    if (!full && count < POOLED_BELOW) {
        move_to_pool(writer);
        return;
    }
    write_pool(writer);
    if (!full)
        append_bitmap(writer);
    if (count > doc_count)
        append_ends(writer);
    write_block(writer, current, doc_count);
}

/* How many of the ascending `docs` are in the window of the first. */
static size_t count_in_window(const uint32_t *docs, size_t count)
{
    size_t last = 0;
    for (; count > 1; count -= count / 2)
        last += window_of(docs[last + count / 2]) == window_of(docs[0]) ? count / 2 : 0;
    return last + 1;
}

void column_writer_add(ColumnWriter *writer, const uint32_t *docs, const int64_t *keys,
                       size_t count)
{
    Pending *current = &writer->current;
    for (size_t done = 0, taken; done < count; done += taken) {
        if (window_of(docs[done]) != current->window) {
            end_window(writer);
            current->window = window_of(docs[done]);
        }
        taken = count_in_window(docs + done, count - done);
        size_t len = current->keys.len;
        vec_reserve(NULL, &current->docs, len + taken);
        vec_reserve(NULL, &current->keys, len + taken);
        for (size_t i = 0; i < taken; i++)
            current->docs.items[len + i] = (uint16_t)window_offset(docs[done + i]);
        memcpy(current->keys.items + len, keys + done, taken * sizeof *keys);
        current->docs.len = current->keys.len = len + taken;
    }
}

static float measure_overlap(ColumnWriter *writer)
{
    size_t blocks = writer->bounds.len, samples = MIN(blocks, OVERLAP_SAMPLES), met = 0;
    for (size_t i = 0; i < samples; i++) {
        int64_t key = writer->samples.items[i * blocks / samples];
        VEC_FOR_EACH(bounds, &writer->bounds)
            met += (bounds->min <= key) & (key <= bounds->max);
    }
    return blocks ? (float)met / (float)(samples * blocks) : 0;
}

static void write_table(ColumnWriter *writer, float overlap, Buf *descriptor)
{
    SegmentWriter *out = writer->out;
    size_t blocks = writer->entries.len;
    segment_writer_align(out, sizeof(uint64_t));
    uint64_t table_offset = segment_writer_offset(out);
    segment_writer_append(out, writer->bounds.items, blocks * sizeof(KeyRange));
    segment_writer_append(out, writer->entries.items, blocks * sizeof(BlockEntry));
    if (blocks != window_count(writer->segment_docs))
        segment_writer_append(out, writer->first_windows.items, blocks * sizeof(uint32_t));

    KeyRange all = KEY_RANGE_NONE;
    VEC_FOR_EACH(bounds, &writer->bounds)
        all = (KeyRange){MIN(all.min, bounds->min), MAX(all.max, bounds->max)};
    wire_put_varint(descriptor, writer->kind);
    wire_put_varint(descriptor, writer->doc_count);
    wire_put_varint(descriptor, blocks);
    wire_put_varint(descriptor, writer->value_count);
    wire_put_signed(descriptor, all.min);
    wire_put_signed(descriptor, all.max);
    wire_put_varint(descriptor, table_offset);
    wire_put_varint(descriptor, segment_writer_offset(out) - writer->start_offset);
    buf_append(descriptor, &overlap, sizeof overlap);
}

static void free_writer(ColumnWriter *writer)
{
    void *arrays[] = {
        writer->current.docs.items, writer->current.keys.items,  writer->pool.docs.items,
        writer->pool.keys.items,    writer->ends.items,          writer->bounds.items,
        writer->entries.items,      writer->first_windows.items, writer->samples.items};
    for (size_t i = 0; i < COUNT_OF(arrays); i++)
        free(arrays[i]);
    buf_free(&writer->payload);
    buf_free(&writer->scratch);
    free(writer);
}

float column_writer_finish(ColumnWriter *writer, Buf *descriptor)
{
    end_window(writer);
    write_pool(writer);
    float overlap = measure_overlap(writer);
    write_table(writer, overlap, descriptor);
    free_writer(writer);
    return overlap;
}
