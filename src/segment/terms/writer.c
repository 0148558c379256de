#include "segment/terms/writer.h"
#include "base/memory.h"
#include "segment/terms/filter.h"
#include "segment/terms/index.h"

/* Blocks are written in stretches of this size, so that a scan of terms skips few lists. */
enum { STRETCH_SIZE = 256 * 1024 };

/* The prefix common to all terms is known only at the end. Until then a block's key starts where
 * its first term leaves the field's first term. */
typedef struct IndexEntry {
    uint64_t key;
    uint64_t place;
    uint32_t key_from;
} IndexEntry;

struct TermsWriter {
    ListWriter lists;
    Terms terms;
    uint64_t start_offset;

    uint32_t pending;
    size_t term_ends[BLOCK_TERMS];
    TermInfo infos[BLOCK_TERMS];
    Buf pending_text;

    Buf first_term;
    Buf stretch;
    VEC(IndexEntry) index;
    size_t placed; /* Later entries count their offsets from the start of the stretch. */
    uint8_t *filter;
};

TermsWriter *terms_writer_create(SegmentWriter *out)
{
    TermsWriter *writer = memory_new(TermsWriter);
    writer->lists.out = out;
    return writer;
}

void terms_writer_free(TermsWriter *writer)
{
    list_writer_free(&writer->lists);
    buf_free(&writer->pending_text);
    buf_free(&writer->first_term);
    buf_free(&writer->stretch);
    free(writer->index.items);
    free(writer->filter);
    free(writer);
}

void terms_writer_begin(TermsWriter *writer, TermsOptions options)
{
    writer->lists.detail = options.detail;
    writer->lists.norms = options.norms;
    writer->lists.positions_bytes = 0;
    writer->terms = (Terms){
        .detail = options.detail,
        .has_impacts = list_writer_has_impacts(&writer->lists),
        .filter_blocks = (uint32_t)DIV_CEIL((uint64_t)options.filter_terms, FILTER_TERMS_PER_BLOCK),
    };
    writer->start_offset = segment_writer_offset(writer->lists.out);
    writer->index.len = writer->placed = writer->first_term.len = 0;
    if (writer->terms.filter_blocks)
        writer->filter = memory_zeroed((size_t)writer->terms.filter_blocks * FILTER_BLOCK_SIZE);
}

void terms_writer_add(TermsWriter *writer, PostingsChunk chunk)
{
    list_writer_add(&writer->lists, chunk);
}

static void write_stretch(TermsWriter *writer)
{
    uint64_t offset = segment_writer_offset(writer->lists.out);
    for (; writer->placed < writer->index.len; writer->placed++)
        writer->index.items[writer->placed].place += offset << PLACE_SIZE_BITS;
    segment_writer_append(writer->lists.out, writer->stretch.data, writer->stretch.len);
    writer->stretch.len = 0;
}

/* A block at a time, so that the cache misses overlap. */
static void add_to_filter(TermsWriter *writer, const Str *terms, uint32_t count)
{
    FilterKey keys[BLOCK_TERMS];
    uint32_t blocks = writer->terms.filter_blocks;
    for (uint32_t i = 0; i < count; i++) {
        keys[i] = filter_key(terms[i]);
        __builtin_prefetch(writer->filter + filter_offset(&keys[i], blocks));
    }
    for (uint32_t i = 0; i < count; i++)
        filter_block_add(writer->filter + filter_offset(&keys[i], blocks), &keys[i]);
}

static void put_block(TermsWriter *writer)
{
    Str terms[BLOCK_TERMS];
    uint32_t count = writer->pending;
    if (count == 0)
        return;
    for (size_t i = 0, start = 0; i < count; start = writer->term_ends[i++])
        terms[i] = str_slice(buf_str(&writer->pending_text), start, writer->term_ends[i]);
    if (writer->index.len == 0)
        buf_append_str(&writer->first_term, terms[0]);
    if (writer->filter)
        add_to_filter(writer, terms, count);

    size_t at = writer->stretch.len;
    term_block_put(&writer->stretch, terms, writer->infos, count, writer->terms.detail);
    Str first = buf_str(&writer->first_term);
    size_t key_from = term_shared_len(first, terms[0]);
    vec_push(NULL, &writer->index,
             (IndexEntry){term_key(str_skip(terms[0], key_from)),
                          (uint64_t)at << PLACE_SIZE_BITS | (writer->stretch.len - at),
                          (uint32_t)key_from});
    writer->terms.prefix_len = (uint32_t)term_shared_len(first, terms[count - 1]);
    writer->pending = 0;
    writer->pending_text.len = 0;
    if (writer->stretch.len >= STRETCH_SIZE)
        write_stretch(writer);
}

bool terms_writer_end_term(TermsWriter *writer, Str term)
{
    TermInfo info = list_writer_finish(&writer->lists);
    if (info.doc_freq == 0)
        return false;
    Terms *terms = &writer->terms;
    terms->count++;
    terms->total_tokens += info.total_freq;
    terms->postings_bytes += info.list_size;
    terms->max_len = MAX(terms->max_len, (uint32_t)term.len);

    buf_append_str(&writer->pending_text, term);
    writer->term_ends[writer->pending] = writer->pending_text.len;
    writer->infos[writer->pending] = info;
    if (++writer->pending == BLOCK_TERMS)
        put_block(writer);
    return true;
}

static void write_index(TermsWriter *writer)
{
    Str first = buf_str(&writer->first_term);
    uint32_t prefix_len = writer->terms.prefix_len;
    Buf *index = &writer->stretch;
    VEC_FOR_EACH(entry, &writer->index) {
        Str head = str_slice(first, prefix_len, entry->key_from);
        wire_put_u64(index, term_key(head) | (head.len < 8 ? entry->key >> (8 * head.len) : 0));
    }
    VEC_FOR_EACH(entry, &writer->index)
        wire_put_u64(index, entry->place);
    buf_append(index, first.ptr, prefix_len);
    /* The filter follows, and none of its blocks should span two cache lines. */
    static const char zeros[FILTER_BLOCK_SIZE];
    uint64_t end = segment_writer_offset(writer->lists.out) + index->len;
    segment_writer_append(writer->lists.out, zeros,
                          writer->filter ? (0 - end) % FILTER_BLOCK_SIZE : 0);
    writer->terms.index_at = segment_writer_offset(writer->lists.out);
    write_stretch(writer);
}

void terms_writer_finish(TermsWriter *writer)
{
    SegmentWriter *out = writer->lists.out;
    Terms *terms = &writer->terms;
    put_block(writer);
    write_stretch(writer);
    write_index(writer);
    segment_writer_append(out, writer->filter, (size_t)terms->filter_blocks * FILTER_BLOCK_SIZE);
    free(writer->filter);
    writer->filter = NULL;

    terms->stored_bytes = segment_writer_offset(out) - writer->start_offset - terms->postings_bytes;
    terms->positions_bytes = writer->lists.positions_bytes;
    terms->postings_bytes -= terms->positions_bytes;
}

void terms_writer_describe(const TermsWriter *writer, uint32_t doc_count, Buf *descriptor)
{
    const Terms *terms = &writer->terms;
    uint64_t values[] = {
        terms->count,          terms->count ? doc_count : 0, terms->total_tokens,
        terms->detail,         terms->has_impacts,           terms->stored_bytes,
        terms->postings_bytes, terms->positions_bytes,       terms->max_len,
        terms->prefix_len,     terms->filter_blocks,         terms->index_at,
    };
    for (size_t i = 0; i < COUNT_OF(values); i++)
        wire_put_varint(descriptor, values[i]);
}
