#include "segment/terms/list_writer.h"
#include "segment/terms/term_block.h"
#include <stdlib.h>

static void flush(SegmentWriter *out, Buf *buf)
{
    segment_writer_append(out, buf->data, buf->len);
    buf->len = 0;
}

static void put_docs(Buf *out, const uint32_t *docs, uint32_t count, uint32_t base)
{
    uint32_t gaps[LIST_SPARSE_MAX];
    for (uint32_t i = 1; i < count; i++)
        gaps[i - 1] = docs[i] - docs[i - 1] - 1;
    wire_put_varint(out, docs[0] - base);
    run_put(out, gaps, count - 1);
}

static void put_bitset(Buf *out, const uint32_t *docs, uint32_t count)
{
    if (count == WINDOW_DOCS)
        return;
    WindowBits bits;
    uint64_t word = 0;
    window_clear(&bits);
    /* The word stays in a register, since reloading each store would be the slowest step. */
    for (uint32_t i = 0, previous = 0; i < count; i++) {
        uint32_t at = window_offset(docs[i]) / 64;
        word = (word & (0 - (uint64_t)(at == previous))) | 1ULL << (docs[i] % 64);
        bits.words[at] = word;
        previous = at;
    }
    buf_append(out, &bits, sizeof bits);
}

static void put_freqs(Buf *out, const uint32_t *freqs, uint32_t count)
{
    uint32_t repeats[WINDOW_DOCS];
    for (uint32_t i = 0; i < count; i++)
        repeats[i] = freqs[i] - 1;
    run_put(out, repeats, count);
}

/* Keeps the pairs that no other beats in both frequency and norm. */
static void put_impacts(ListWriter *writer, uint32_t count)
{
    uint32_t best[UINT8_MAX + 1] = {0}, highest = 0;
    for (uint32_t i = 0; i < count; i++) {
        uint8_t norm = writer->norms ? writer->norms[writer->docs[i]] : 1;
        uint32_t freq = writer->detail >= POSTINGS_FREQS ? writer->freqs[i] : 1;
        if (freq > best[norm])
            best[norm] = freq;
        highest = MAX(highest, freq);
    }
    for (uint32_t norm = 0, freq = 0, kept = 0; freq < highest; norm++) {
        if (best[norm] <= freq)
            continue;
        freq = ++kept < LIST_IMPACTS_MAX ? best[norm] : highest;
        buf_append_char(&writer->impacts, (char)norm);
        wire_put_varint(&writer->impacts, freq);
    }
    wire_put_u32(&writer->impact_ends, (uint32_t)writer->impacts.len);
}

static uint64_t sum_of(const uint32_t *values, uint32_t count)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    return sum;
}

static void write_block_positions(ListWriter *writer, size_t count)
{
    positions_put(&writer->positions, writer->gaps.items, count);
    wire_put_varint(&writer->blocks, segment_writer_offset(writer->out) - writer->info.list_at);
    wire_put_varint(&writer->blocks, writer->positions.len);
    writer->positions_bytes += writer->positions.len;
    flush(writer->out, &writer->positions);
    writer->gaps.len -= count;
    memmove(writer->gaps.items, writer->gaps.items + count, writer->gaps.len * sizeof(uint32_t));
}

/* Makes a block of the first `count` pending documents. */
static void put_block(ListWriter *writer, uint32_t count, bool dense)
{
    if (writer->blocks.len == 0)
        writer->info.list_at = segment_writer_offset(writer->out);
    uint64_t tokens = writer->detail >= POSTINGS_FREQS ? sum_of(writer->freqs, count) : count;
    wire_put_varint(&writer->blocks, count << BLOCK_FLAG_BITS | (dense ? BLOCK_DENSE : 0) |
                                         (tokens > count ? BLOCK_HAS_FREQS : 0));
    if (dense)
        put_bitset(&writer->blocks, writer->docs, count);
    else
        put_docs(&writer->blocks, writer->docs, count, window_base(writer->first_window));
    if (tokens > count)
        put_freqs(&writer->blocks, writer->freqs, count);
    if (writer->detail == POSTINGS_POSITIONS)
        write_block_positions(writer, tokens);
    if (list_writer_has_impacts(writer))
        put_impacts(writer, count);

    writer->first_window = window_of(writer->docs[count - 1]) + 1;
    wire_put_u32(&writer->last_windows, writer->first_window - 1);
    wire_put_u32(&writer->block_ends, (uint32_t)writer->blocks.len);
    writer->pending -= count;
    memmove(writer->docs, writer->docs + count, writer->pending * sizeof(uint32_t));
    memmove(writer->freqs, writer->freqs + count, writer->pending * sizeof(uint32_t));
}

static void close_window(ListWriter *writer)
{
    if (writer->pending >= LIST_BLOCK_DOCS) {
        bool dense = writer->pending - writer->open_window_at >= LIST_BLOCK_DOCS;
        if (dense && writer->open_window_at > 0)
            put_block(writer, writer->open_window_at, false);
        put_block(writer, writer->pending, dense);
    }
    writer->open_window_at = writer->pending;
}

void list_writer_add(ListWriter *writer, PostingsChunk chunk)
{
    bool has_freqs = writer->detail >= POSTINGS_FREQS;
    uint64_t tokens = has_freqs ? sum_of(chunk.freqs, chunk.count) : chunk.count;
    writer->info.doc_freq += chunk.count;
    writer->info.total_freq += tokens;
    if (writer->detail == POSTINGS_NONE)
        return;
    for (uint32_t at = 0; at < chunk.count;) {
        uint32_t window = window_of(chunk.docs[at]);
        if (writer->pending > 0 && window != window_of(writer->docs[writer->pending - 1]))
            close_window(writer);
        uint32_t pending = writer->pending;
        size_t gap_count = 0;
        for (; at < chunk.count && window_of(chunk.docs[at]) == window; at++, pending++) {
            writer->docs[pending] = chunk.docs[at];
            if (has_freqs)
                gap_count += writer->freqs[pending] = chunk.freqs[at];
        }
        writer->pending = pending;
        if (writer->detail == POSTINGS_POSITIONS) {
            vec_reserve(NULL, &writer->gaps, writer->gaps.len + gap_count);
            memcpy(writer->gaps.items + writer->gaps.len, chunk.gaps, gap_count * sizeof(uint32_t));
            writer->gaps.len += gap_count;
            chunk.gaps += gap_count;
        }
    }
}

static void write_short_list(ListWriter *writer)
{
    Buf *list = &writer->blocks;
    writer->info.list_at = segment_writer_offset(writer->out);
    put_docs(list, writer->docs, writer->pending, 0);
    if (writer->info.total_freq > writer->pending)
        put_freqs(list, writer->freqs, writer->pending);
    size_t without_positions = list->len;
    positions_put(list, writer->gaps.items, writer->gaps.len);
    writer->positions_bytes += list->len - without_positions;
    writer->info.list_size = list->len;
    flush(writer->out, list);
}

static void write_long_list(ListWriter *writer)
{
    close_window(writer);
    if (writer->pending > 0)
        put_block(writer, writer->pending, false);
    uint32_t footer[] = {(uint32_t)(writer->last_windows.len / sizeof(uint32_t)), 0};
    flush(writer->out, &writer->blocks);
    Buf *skip[] = {&writer->last_windows, &writer->block_ends, &writer->impact_ends,
                   &writer->impacts};
    for (size_t i = 0; i < COUNT_OF(skip); i++) {
        footer[1] += (uint32_t)skip[i]->len;
        flush(writer->out, skip[i]);
    }
    segment_writer_append(writer->out, footer, sizeof footer);
    writer->info.list_size = segment_writer_offset(writer->out) - writer->info.list_at;
}

TermInfo list_writer_finish(ListWriter *writer)
{
    if (term_occurs_once(writer->detail, &writer->info)) {
        writer->info.doc = writer->docs[0];
        writer->info.position = writer->gaps.len ? writer->gaps.items[0] : 0;
    } else if (writer->detail != POSTINGS_NONE && writer->info.doc_freq >= LIST_BLOCK_DOCS) {
        write_long_list(writer);
    } else if (writer->pending > 0) {
        write_short_list(writer);
    }
    TermInfo info = writer->info;
    writer->info = (TermInfo){0};
    writer->first_window = writer->pending = writer->open_window_at = 0;
    writer->gaps.len = 0;
    return info;
}

void list_writer_free(ListWriter *writer)
{
    free(writer->gaps.items);
    Buf *bufs[] = {&writer->blocks,     &writer->positions,   &writer->last_windows,
                   &writer->block_ends, &writer->impact_ends, &writer->impacts};
    for (size_t i = 0; i < COUNT_OF(bufs); i++)
        buf_free(bufs[i]);
}
