/* Finds a document's block and reads it. */
#include "base/memory.h"
#include "segment/source/store.h"

/* A reader's first buffer holds an ordinary block, and needs no reservation. */
enum { FIRST_BUFFER = 8 * 1024 };
enum { PREFETCHED_LIST_BYTES = 64, PREFETCHED_FRAME_BYTES = 1536 };

struct SourceReader {
    Arena *arena;
    char *text; /* `first_buffer` or `large_buffer`. */
    char *first_buffer, *large_buffer;
    size_t large_capacity;
    size_t size;
    /* A closed store's address may come again, so the file's id stands beside it. */
    const SourceStore *store;
    uint64_t file_id;
    uint32_t first_doc, doc_count;
    uint32_t next_doc; /* It starts at `next_at`. */
    size_t next_at;
};

SourceStore *source_store_open(const SegmentFile *file, uint32_t slot_count, WireReader *descriptor)
{
    uint64_t offsets[4];
    bool ok = true;
    for (size_t i = 0; i < COUNT_OF(offsets); i++) {
        offsets[i] = wire_get_varint(descriptor);
        ok =
            ok && offsets[i] <= segment_file_size(file) && (i == 0 || offsets[i - 1] <= offsets[i]);
    }
    if (!ok || descriptor->failed)
        return NULL;
    SourceStore *store = memory_new(SourceStore);
    *store =
        (SourceStore){file, slot_count, offsets[0], offsets[1], offsets[2], offsets[3], NULL, NULL};
    return store;
}

void source_store_close(SourceStore *store)
{
    if (!store)
        return;
    source_dictionary_release(store->dictionary);
    free(store);
}

uint64_t source_store_bytes(const SourceStore *store)
{
    return store->signposts_offset - store->blocks_offset +
           DIV_CEIL((uint64_t)store->doc_count, SIGNPOST_DOCS) * sizeof(Signpost);
}

uint32_t source_store_slot_count(const SourceStore *store)
{
    return store->doc_count;
}

void source_store_permute(SourceStore *store, const Column *slots)
{
    store->slots = slots;
}

bool source_store_is_permuted(const SourceStore *store)
{
    return store->slots != NULL;
}

void source_store_slots(const SourceStore *store, ColumnReader *reader, uint32_t doc_count,
                        uint32_t *slots)
{
    for (uint32_t doc = 0; doc < doc_count; doc++)
        slots[doc] = store->slots || doc >= store->doc_count ? NO_DOC : doc;
    column_reader_bind(reader, store->slots);
    for (uint32_t window = 0; store->slots && window < window_count(doc_count); window++) {
        uint32_t base = window_base(window), count = MIN(doc_count - base, WINDOW_DOCS);
        ColumnValues values =
            column_read_keys(reader, &(DocBatch){window, count, window_all_offsets, NULL, true});
        for (uint32_t i = 0; i < MIN(values.count, count); i++) {
            if ((uint64_t)values.keys[i] < store->doc_count)
                slots[base + (values.rows ? values.rows[i] : i)] = (uint32_t)values.keys[i];
            else
                segment_file_mark_damaged(store->file);
        }
    }
}

static bool report_damage(const SourceStore *store, Error *err)
{
    segment_file_mark_damaged(store->file);
    segment_file_check(store->file, err);
    return false;
}

/* Up to `limit` bytes of the part between two offsets, from `skip` on. */
static bool read_part(const SourceStore *store, uint64_t start, uint64_t end, uint64_t skip,
                      uint64_t limit, Str *bytes)
{
    if (skip > end - start)
        return false;
    bytes->len = MIN(end - start - skip, limit);
    bytes->ptr = (const char *)segment_file_bytes(store->file, start + skip, bytes->len);
    return bytes->ptr != NULL;
}

bool source_store_dictionary(const SourceStore *store, SourceDictionary **dictionary, Error *err)
{
    *dictionary = atomic_load(&store->dictionary);
    if (*dictionary || store->dictionary_offset == store->list_offset)
        return true;
    Str bytes;
    if (!read_part(store, store->dictionary_offset, store->list_offset, 0, UINT64_MAX, &bytes))
        return report_damage(store, err);
    SourceDictionary *shared = source_dictionary_intern(bytes);
    if (atomic_compare_exchange_strong(&((SourceStore *)store)->dictionary, dictionary, shared))
        *dictionary = shared;
    else
        source_dictionary_release(shared);
    return true;
}

static uint64_t signpost_offset(const SourceStore *store, uint32_t doc)
{
    return store->signposts_offset + doc / SIGNPOST_DOCS * sizeof(Signpost);
}

static bool read_signpost(const SourceStore *store, uint32_t doc, Signpost *post)
{
    const uint8_t *stored =
        segment_file_bytes(store->file, signpost_offset(store, doc), sizeof *post);
    if (stored)
        memcpy(post, stored, sizeof *post);
    return stored != NULL;
}

/* Leaves the frame unread: it has only its length, and lies at `*place` among the blocks. */
static bool find_block(const SourceStore *store, uint32_t doc, SourceBlock *block, uint64_t *place)
{
    Signpost post;
    if (!read_signpost(store, doc, &post))
        return false;
    Str list;
    if (!read_part(store, store->list_offset, store->signposts_offset, post.list_offset,
                   (uint64_t)SIGNPOST_DOCS * WIRE_VARINT_MAX, &list))
        return false;
    WireReader in = wire_reader(list);
    for (uint64_t first = post.first_doc, offset = post.block_offset; first <= doc;) {
        uint64_t docs = wire_get_varint(&in), size = wire_get_varint(&in);
        if (in.failed || docs > store->doc_count - first)
            return false;
        if (doc - first < docs) {
            *block = (SourceBlock){.first_doc = (uint32_t)first, .doc_count = (uint32_t)docs};
            block->frame.len = size;
            *place = offset;
            return true;
        }
        first += docs;
        offset += size;
    }
    return false;
}

bool source_store_block(const SourceStore *store, uint32_t doc, SourceBlock *block, Error *err)
{
    uint64_t place;
    return (find_block(store, doc, block, &place) &&
            read_part(store, store->blocks_offset, store->dictionary_offset, place,
                      block->frame.len, &block->frame)) ||
           report_damage(store, err);
}

void source_prefetch(const SourceStore *store, uint32_t doc, PrefetchStep step)
{
    Signpost post;
    SourceBlock block;
    uint64_t place;
    if (store->slots || doc >= store->doc_count)
        return;
    if (step == PREFETCH_TABLE)
        segment_file_prefetch(store->file, signpost_offset(store, doc), sizeof post);
    else if (step == PREFETCH_PLACE && read_signpost(store, doc, &post))
        segment_file_prefetch(store->file, store->list_offset + post.list_offset,
                              PREFETCHED_LIST_BYTES);
    else if (step == PREFETCH_DATA && find_block(store, doc, &block, &place))
        segment_file_prefetch(store->file, store->blocks_offset + place,
                              MIN(block.frame.len, (size_t)PREFETCHED_FRAME_BYTES));
}

SourceReader *source_reader_create(Arena *arena)
{
    SourceReader *reader = arena_new(arena, SourceReader);
    reader->arena = arena;
    return reader;
}

static char *reserve_text(SourceReader *reader, size_t size, Error *err)
{
    if (size <= FIRST_BUFFER) {
        if (!reader->first_buffer)
            reader->first_buffer = arena_alloc_raw(reader->arena, FIRST_BUFFER);
        return reader->first_buffer;
    }
    if (size > reader->large_capacity) {
        size += size / 4;
        char *grown = arena_try_grow(reader->arena, reader->large_buffer, reader->large_capacity,
                                     size, "_source", err);
        if (!grown)
            return NULL;
        reader->large_buffer = grown;
        reader->large_capacity = size;
    }
    return reader->large_buffer;
}

static bool load_block(SourceReader *reader, const SourceStore *store, uint32_t doc, Error *err)
{
    reader->store = NULL;
    if (doc >= store->doc_count)
        return error_set(err, ERR_INTERNAL, "document [%u] is not in the segment", doc);
    SourceBlock block;
    SourceDictionary *dictionary;
    if (!source_store_block(store, doc, &block, err) ||
        !source_store_dictionary(store, &dictionary, err))
        return false;
    if (!source_frame_size(block.frame, &reader->size) || reader->size == 0)
        return report_damage(store, err);
    if (!(reader->text = reserve_text(reader, reader->size + BUF_PADDING, err)))
        return false;
    if (!source_decompress(dictionary, block.frame, reader->text, reader->size))
        return report_damage(store, err);
    reader->store = store;
    reader->file_id = segment_file_id(store->file);
    reader->first_doc = reader->next_doc = block.first_doc;
    reader->doc_count = block.doc_count;
    reader->next_at = 0;
    return true;
}

bool source_read_slot(SourceReader *reader, const SourceStore *store, uint32_t slot, Str *source,
                      Error *err)
{
    bool held = reader->store == store && reader->file_id == segment_file_id(store->file) &&
                slot - reader->first_doc < reader->doc_count;
    if (!held && !load_block(reader, store, slot, err))
        return false;
    if (reader->doc_count == 1) {
        *source = (Str){reader->text, reader->size - 1};
        return true;
    }
    if (slot < reader->next_doc) {
        reader->next_doc = reader->first_doc;
        reader->next_at = 0;
    }
    for (; reader->next_doc <= slot; reader->next_doc++) {
        const char *start = reader->text + reader->next_at;
        const char *end = memchr(start, '\0', reader->size - reader->next_at);
        if (!end)
            return report_damage(store, err);
        *source = (Str){start, (size_t)(end - start)};
        reader->next_at += source->len + 1;
    }
    return true;
}

bool source_read(SourceReader *reader, const SourceStore *store, uint32_t doc, Str *source,
                 Error *err)
{
    int64_t slot = doc;
    if (store->doc_count == 0 || (store->slots && !column_first_key(store->slots, doc, &slot))) {
        static const char nothing[BUF_PADDING];
        *source = (Str){nothing, 0};
        return segment_file_check(store->file, err);
    }
    if (store->slots && (uint64_t)slot >= store->doc_count)
        return report_damage(store, err);
    return source_read_slot(reader, store, (uint32_t)slot, source, err);
}
