/* Writes the format of segment/source/store.h.
 *
 * A writer holds its first blocks back, uncompressed, until it has seen enough to settle on a
 * dictionary: the index's, or one that it trains from those very blocks and offers to the index.
 * So no writer waits for another, and only a small segment goes without. */
#include "segment/source/writer.h"
#include "base/memory.h"
#include "base/vec.h"
#include "segment/chunk_log.h"
#include "segment/source/store.h"

enum { JOINED_BLOCK_MAX = 2 * SOURCE_BLOCK_TARGET };
/* The text from which a dictionary pays for its own bytes, and from which one is trained. */
enum { DICTIONARY_PAYS_FROM = 256 * 1024, TRAINING_TEXT = 1024 * 1024 };

typedef struct WaitingBlock {
    uint32_t doc_count;
    size_t size;
} WaitingBlock;

struct SourceWriter {
    SourceCodec *codec;
    SegmentWriter *out;
    uint64_t blocks_offset; /* In `out`. */
    bool settled;
    SourceCompressor compressor; /* With a dictionary of the codec's, or none. */
    const _Atomic bool *cancelled;
    Buf text; /* The waiting blocks, then the open one. */
    VEC(WaitingBlock) waiting;
    WaitingBlock open;
    Buf frame;     /* Scratch. */
    ChunkLog held; /* All blocks, without an `out`. */
    uint64_t block_bytes;
    uint32_t listed_docs;
    Buf list, signposts;
};

SourceWriter *source_writer_create(SourceCodec *codec, SegmentWriter *out)
{
    SourceWriter *writer = memory_new(SourceWriter);
    writer->codec = codec;
    writer->out = out;
    writer->blocks_offset = out ? segment_writer_offset(out) : 0;
    return writer;
}

static void list_block(SourceWriter *writer, uint32_t doc_count, size_t size)
{
    Signpost post = {writer->block_bytes, (uint32_t)writer->list.len, writer->listed_docs};
    writer->listed_docs += doc_count;
    while (writer->signposts.len / sizeof post * SIGNPOST_DOCS < writer->listed_docs)
        buf_append(&writer->signposts, &post, sizeof post);
    wire_put_varint(&writer->list, doc_count);
    wire_put_varint(&writer->list, size);
    writer->block_bytes += size;
}

static void put_block(SourceWriter *writer, uint32_t doc_count, Str frame)
{
    list_block(writer, doc_count, frame.len);
    if (writer->out)
        segment_writer_append(writer->out, frame.ptr, frame.len);
    else
        chunk_log_append(&writer->held, frame.ptr, frame.len);
}

/* There must be no open block. */
static void compress_waiting(SourceWriter *writer)
{
    const char *text = writer->text.data;
    VEC_FOR_EACH(block, &writer->waiting) {
        writer->frame.len = 0;
        source_compress(&writer->compressor, (Str){text, block->size}, &writer->frame);
        put_block(writer, block->doc_count, buf_str(&writer->frame));
        text += block->size;
    }
    writer->waiting.len = writer->text.len = 0;
    if (writer->text.capacity >= DICTIONARY_PAYS_FROM)
        buf_free(&writer->text);
    if (writer->frame.capacity >= DICTIONARY_PAYS_FROM)
        buf_free(&writer->frame);
}

static void settle(SourceWriter *writer, SourceDictionary *dictionary)
{
    writer->settled = true;
    writer->compressor =
        source_compressor_open(dictionary ? source_dictionary_retain(dictionary) : NULL);
}

void source_writer_make_dense(SourceWriter *writer, const _Atomic bool *cancelled)
{
    settle(writer, source_codec_dictionary(writer->codec, SOURCE_DENSE));
    writer->cancelled = cancelled;
}

static void try_to_settle(SourceWriter *writer)
{
    SourceCodec *codec = writer->codec;
    bool can_train = writer->text.len >= TRAINING_TEXT;
    if (can_train && !source_codec_dictionary(codec, SOURCE_QUICK))
        source_codec_offer(codec, source_dictionary_train((Str){writer->text.data, TRAINING_TEXT},
                                                          SOURCE_BLOCK_TARGET, SOURCE_QUICK));
    SourceDictionary *dictionary = source_codec_dictionary(codec, SOURCE_QUICK);
    if (can_train || (dictionary && writer->text.len >= DICTIONARY_PAYS_FROM))
        settle(writer, dictionary);
}

static void close_block(SourceWriter *writer)
{
    if (writer->open.doc_count > 0)
        vec_push(NULL, &writer->waiting, writer->open);
    writer->open = (WaitingBlock){0};
    if (!writer->settled)
        try_to_settle(writer);
    if (writer->settled)
        compress_waiting(writer);
}

static void add_document(SourceWriter *writer, Str source, size_t block_target)
{
    bool alone = str_find(source, '\0') != STR_NOT_FOUND;
    if (alone || writer->open.size + source.len >= block_target)
        close_block(writer);
    buf_reserve(&writer->text, source.len + 1);
    buf_append_str(&writer->text, source);
    buf_append_char(&writer->text, '\0');
    writer->open.doc_count++;
    writer->open.size += source.len + 1;
    if (alone || writer->open.size >= block_target)
        close_block(writer);
}

void source_writer_add(SourceWriter *writer, Str source)
{
    add_document(writer, source, SOURCE_BLOCK_TARGET);
}

static bool is_live(const WindowBits *live, uint32_t doc)
{
    return !live || window_has(&live[window_of(doc)], window_offset(doc));
}

static bool is_wholly_live(const WindowBits *live, const SourceBlock *block)
{
    for (uint32_t i = 0; live && i < block->doc_count; i++)
        if (!is_live(live, block->first_doc + i))
            return false;
    return true;
}

static void copy_block(SourceWriter *writer, const SourceBlock *block)
{
    close_block(writer);
    put_block(writer, block->doc_count, block->frame);
}

static bool add_block(SourceWriter *writer, const SourceStore *store, const SourceBlock *block,
                      const WindowBits *live, SourceReader *reader, Error *err)
{
    bool copyable = writer->settled &&
                    writer->compressor.dictionary == atomic_load(&store->dictionary) &&
                    is_wholly_live(live, block);
    /* A few documents that deletes left over join the next block, or merges would wear blocks down.
     */
    bool joins = copyable && writer->open.doc_count > 0 &&
                 writer->open.size < SOURCE_BLOCK_TARGET / 2 && block->doc_count > 1;
    if (copyable && !joins) {
        copy_block(writer, block);
        return true;
    }
    for (uint32_t doc = block->first_doc; doc < block->first_doc + block->doc_count; doc++) {
        Str source;
        if (!is_live(live, doc))
            continue;
        if (!source_read_slot(reader, store, doc, &source, err))
            return false;
        add_document(writer, source, joins ? JOINED_BLOCK_MAX : SOURCE_BLOCK_TARGET);
    }
    if (joins)
        close_block(writer);
    return true;
}

static bool may_go_on(const SourceWriter *writer, Error *err)
{
    if (writer->cancelled && atomic_load_explicit(writer->cancelled, memory_order_relaxed))
        return error_set(err, ERR_CANCELLED, "compressing was cancelled");
    return !writer->out || segment_writer_check(writer->out, err);
}

static bool add_blocks(SourceWriter *writer, const SourceStore *store, const WindowBits *live,
                       SourceReader *reader, Error *err)
{
    SourceDictionary *dictionary;
    if (!source_store_dictionary(store, &dictionary, err))
        return false;
    if (!writer->settled && dictionary &&
        dictionary == source_codec_dictionary(writer->codec, SOURCE_QUICK))
        settle(writer, dictionary);
    SourceBlock block;
    for (uint32_t doc = 0; doc < store->doc_count; doc = block.first_doc + block.doc_count)
        if (!source_store_block(store, doc, &block, err) ||
            !add_block(writer, store, &block, live, reader, err) || !may_go_on(writer, err))
            return false;
    return true;
}

bool source_writer_add_store(SourceWriter *writer, const SourceStore *store, const WindowBits *live,
                             Error *err)
{
    source_codec_adopt(writer->codec, store);
    Arena *arena = arena_create(NULL);
    bool ok = add_blocks(writer, store, live, source_reader_create(arena), err);
    arena_free(arena);
    return ok;
}

size_t source_writer_memory(const SourceWriter *writer)
{
    return sizeof *writer + writer->text.capacity + writer->frame.capacity + writer->held.capacity +
           writer->list.capacity + writer->signposts.capacity +
           writer->waiting.capacity * sizeof(WaitingBlock);
}

void source_writer_finish(SourceWriter *writer, SegmentWriter *out, Buf *descriptor)
{
    close_block(writer);
    if (!writer->settled) {
        settle(writer, NULL);
        compress_waiting(writer);
    }
    wire_put_varint(descriptor, writer->out ? writer->blocks_offset : segment_writer_offset(out));
    for (size_t at = 0; at < writer->held.len; at += CHUNK_LOG_BYTES) {
        Str chunk = chunk_log_stretch(&writer->held, at);
        segment_writer_append(out, chunk.ptr, chunk.len);
    }
    Str parts[] = {source_dictionary_bytes(writer->compressor.dictionary), buf_str(&writer->list),
                   buf_str(&writer->signposts)};
    for (size_t i = 0; i < COUNT_OF(parts); i++) {
        wire_put_varint(descriptor, segment_writer_offset(out));
        segment_writer_append(out, parts[i].ptr, parts[i].len);
    }
}

void source_writer_free(SourceWriter *writer)
{
    if (!writer)
        return;
    source_dictionary_release(writer->compressor.dictionary);
    source_compressor_close(&writer->compressor);
    buf_free(&writer->text);
    buf_free(&writer->frame);
    chunk_log_free(&writer->held);
    buf_free(&writer->list);
    buf_free(&writer->signposts);
    free(writer->waiting.items);
    free(writer);
}
