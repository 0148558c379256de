#include "support/segment_walk.h"
#include "base/memory.h"
#include "segment/build/merger.h"
#include "segment/column/block.h"
#include "segment/terms/postings.h"
#include "support/test.h"

typedef struct Walk {
    uint64_t hash;
    TermsCursor *cursor, *seeker;
    Postings *postings;
    WindowBits *all;
    size_t all_size;
} Walk;

static void note(Walk *walk, const void *data, size_t size)
{
    walk->hash = hash_bytes(data, size, walk->hash);
}

static void walk_window(Walk *walk, uint32_t window)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t freqs[WINDOW_OFFSETS_MAX], count, last;
    const Impact *impacts = postings_impacts(walk->postings, window, &count, &last);
    for (uint32_t i = 0; i < count; i++)
        note(walk, (uint32_t[]){impacts[i].freq, impacts[i].norm}, 2 * sizeof(uint32_t));

    WindowBits some;
    memset(&some, 0x41, sizeof some);
    postings_keep_window(walk->postings, window, &some);
    note(walk, &some, sizeof some);
    count = postings_read_window(walk->postings, window, &some, offsets, freqs);
    note(walk, freqs, count * sizeof *freqs);
    count = postings_read_window(walk->postings, window, NULL, offsets, freqs);
    note(walk, freqs, count * sizeof *freqs);
    for (uint32_t i = 0, found; i < count; i++) {
        const uint32_t *positions =
            postings_positions(walk->postings, window_base(window) + offsets[i], &found);
        note(walk, positions, found * sizeof *positions);
    }
}

static void walk_terms(Walk *walk, const Terms *terms)
{
    terms_cursor_bind(walk->cursor, terms);
    terms_cursor_bind(walk->seeker, terms);
    while (terms_next(walk->cursor)) {
        Str term = terms_term(walk->cursor);
        const TermInfo *info = terms_info(walk->cursor);
        TermInfo found;
        uint64_t facts[] = {info->doc_freq, info->total_freq, terms_find(terms, term, &found),
                            terms_rank(walk->seeker, term), postings_last_live(terms, info, NULL)};
        note(walk, term.ptr, term.len);
        note(walk, facts, sizeof facts);

        postings_open(walk->postings, terms, info);
        for (uint32_t at = 0; (at = postings_next_window(walk->postings, at)) != NO_WINDOW; at++)
            walk_window(walk, at);
        postings_open(walk->postings, terms, info);
        memset(walk->all, 0, walk->all_size);
        postings_add_all(walk->postings, walk->all);
        note(walk, walk->all, walk->all_size);
    }
}

static void walk_column(const Column *column, uint32_t doc_count, Arena *arena)
{
    ColumnReader *reader = column_reader_create(arena);
    column_reader_bind(reader, column);
    for (uint32_t window = 0; window < window_count(doc_count); window++) {
        WindowBits docs;
        uint16_t offsets[WINDOW_OFFSETS_MAX];
        window_fill(&docs, column_window_docs(doc_count, window));
        column_read_keys(reader,
                         &(DocBatch){window, window_list(&docs, offsets), offsets, &docs, true});
        column_keep_range(reader, window, (KeyRange){1, column->bounds.max / 2}, &docs);
    }
}

static uint64_t walk_fields(const Segment *segment, size_t first, size_t end)
{
    Arena *arena = arena_create(NULL);
    Walk walk = {.cursor = terms_cursor_create(arena),
                 .seeker = terms_cursor_create(arena),
                 .postings = postings_create(arena),
                 .all_size = window_count(segment_doc_count(segment)) * sizeof(WindowBits)};
    walk.all = memory_alloc(walk.all_size); /* Where a sanitizer sees an overrun. */
    size_t count;
    const SegmentField *fields = segment_fields(segment, &count);
    for (size_t i = first; i < MIN(end, count); i++)
        if (fields[i].terms)
            walk_terms(&walk, fields[i].terms);
    for (uint32_t doc = 0; end > count && doc < segment_doc_count(segment); doc += 37) {
        Str id = segment_doc_meta(segment, doc, META_ID, walk.cursor);
        note(&walk, (uint32_t[]){segment_find_id(segment, id, NULL)}, sizeof(uint32_t));
    }
    free(walk.all);
    arena_free(arena);
    return walk.hash;
}

uint64_t segment_walk(const Segment *segment)
{
    return walk_fields(segment, 0, SIZE_MAX);
}

void segment_walk_field(const Segment *segment, size_t field)
{
    Arena *arena = arena_create(NULL);
    const Column *column = segment_fields(segment, &(size_t){0})[field].column;
    walk_column(column, segment_doc_count(segment), arena);
    arena_free(arena);
    walk_fields(segment, field, field + 1);
}

SegmentFile *segment_copy_file(const Segment *segment, bool verified, uint8_t **bytes)
{
    const SegmentFile *original = segment_file(segment);
    *bytes = memcpy(memory_alloc(original->size), original->data, original->size);
    Error err;
    SegmentFile *file = segment_file_from_memory(*bytes, original->size, &err);
    assert_ok(file, err);
    uint64_t words = DIV_CEIL(file->paged_size, (uint64_t)SEGMENT_PAGE_SIZE * 64);
    for (uint64_t i = 0; i < words; i++)
        file->verified[i] = verified ? UINT64_MAX : 0;
    return file;
}

Segment *segment_copy(const Segment *segment, bool verified, uint8_t **bytes)
{
    Error err;
    Segment *copy = segment_open(segment_copy_file(segment, verified, bytes), &err);
    assert_ok(copy, err);
    return copy;
}

bool segment_exercise(const Segment *segment)
{
    size_t live_size = window_count(segment_doc_count(segment)) * sizeof(WindowBits);
    WindowBits *live = memset(memory_alloc(live_size), 0xf7, live_size);
    MergeInput inputs[] = {{segment, live}, {segment, NULL}};
    SourceCodec *codec = source_codec_create();
    source_codec_adopt(codec, segment_source(segment));
    Error err;
    Segment *merged = segment_merge(inputs, COUNT_OF(inputs), codec, NULL, NULL, &err);
    assert_true(merged ? segment_check(segment, &err) : err.kind == ERR_CORRUPT);
    segment_release(merged);
    source_codec_free(codec);
    free(live);
    segment_walk(segment);
    return segment_check(segment, &err);
}
