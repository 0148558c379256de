#include "segment/fielddata.h"
#include "segment/column/writer.h"
#include "segment/memo.h"
#include "segment/state.h"
#include "segment/terms/postings.h"

#define MEMORY_LABEL "field data"

enum { VALUES_PER_WRITE = 4096 };

typedef struct Fielddata {
    SegmentField field;
    Column column;
    SegmentFile *file;
} Fielddata;

/* A counting sort of the postings by document. */
typedef struct Inversion {
    const Segment *segment;
    const Terms *terms;
    Task *task;
    Arena *arena;
    size_t *places;     /* By document: its count, then its start, and at last its end. */
    uint32_t *ordinals; /* NULL while counting. */
    size_t total;
} Inversion;

static bool is_text(const SegmentField *stored)
{
    return stored && stored->column->kind == COLUMN_NORM;
}

static const Fielddata *find_loaded(const Segment *segment, const SegmentField *text)
{
    const Fielddata *const *kept = segment_memo_find(segment, &text->postings);
    return kept ? *kept : NULL;
}

/* The bounds matter only if the segment is damaged, which its check then reports. */
static void add_term(Inversion *inversion, Postings *postings, uint32_t ordinal)
{
    uint16_t offsets[WINDOW_OFFSETS_MAX];
    uint32_t freqs[WINDOW_OFFSETS_MAX];
    for (uint32_t window = 0; (window = postings_next_window(postings, window)) != NO_WINDOW;
         window++) {
        uint32_t count = postings_read_window(postings, window, NULL, offsets, freqs);
        for (uint32_t i = 0; i < count; i++) {
            uint32_t doc = window_base(window) + offsets[i];
            if (doc >= inversion->segment->doc_count)
                return;
            size_t place = inversion->places[doc]++;
            if (place < inversion->total)
                inversion->ordinals[place] = ordinal;
        }
    }
}

static bool add_terms(Inversion *inversion, Error *err)
{
    TermsCursor *cursor = terms_cursor_create(inversion->arena);
    Postings *postings = postings_create(inversion->arena);
    terms_cursor_bind(cursor, inversion->terms);
    for (size_t unchecked = 0; terms_next(cursor);) {
        const TermInfo *info = terms_info(cursor);
        postings_open(postings, inversion->terms, info);
        add_term(inversion, postings, info->ordinal);
        unchecked += info->doc_freq;
        if (unchecked >= WINDOW_DOCS && !task_check(inversion->task, err))
            return false;
        unchecked = unchecked >= WINDOW_DOCS ? 0 : unchecked;
    }
    return segment_check(inversion->segment, err);
}

static bool invert(Inversion *inversion, Error *err)
{
    uint32_t docs = inversion->segment->doc_count;
    inversion->places = arena_try_alloc(inversion->arena, docs * sizeof(size_t), MEMORY_LABEL, err);
    if (!inversion->places || !add_terms(inversion, err))
        return false;
    for (uint32_t doc = 0; doc < docs; doc++) {
        size_t count = inversion->places[doc];
        inversion->places[doc] = inversion->total;
        inversion->total += count;
    }
    inversion->ordinals = arena_try_alloc_raw(inversion->arena, inversion->total * sizeof(uint32_t),
                                              MEMORY_LABEL, err);
    return inversion->ordinals && add_terms(inversion, err);
}

static bool write_values(const Inversion *inversion, ColumnWriter *column, Error *err)
{
    uint32_t *docs = arena_array(inversion->arena, uint32_t, VALUES_PER_WRITE), doc = 0;
    int64_t *keys = arena_array(inversion->arena, int64_t, VALUES_PER_WRITE);
    for (size_t first = 0; first < inversion->total; first += VALUES_PER_WRITE) {
        size_t count = MIN(inversion->total - first, (size_t)VALUES_PER_WRITE);
        for (size_t i = 0; i < count; i++) {
            while (inversion->places[doc] <= first + i)
                doc++;
            docs[i] = doc;
            keys[i] = inversion->ordinals[first + i];
        }
        column_writer_add(column, docs, keys, count);
        if (!task_check(inversion->task, err))
            return false;
    }
    return true;
}

/* In a file that is only memory. NULL on failure. */
static SegmentFile *write_column(const Inversion *inversion, Error *err)
{
    SegmentWriter *out = segment_writer_create(NULL, err);
    ColumnWriter *column = column_writer_create(out, COLUMN_ORDINAL, inversion->segment->doc_count);
    bool ok = write_values(inversion, column, err);
    Buf descriptor = {0};
    column_writer_finish(column, &descriptor);
    SegmentFile *file = ok ? segment_writer_finish(out, buf_str(&descriptor), err) : NULL;
    if (!ok)
        segment_writer_abandon(out);
    buf_free(&descriptor);
    return file;
}

static void close_file(void *file)
{
    segment_file_close(file);
}

/* Takes over `file`. A thread that has lost a race drops its own. */
static bool keep(const Segment *segment, const SegmentField *text, SegmentFile *file, Error *err)
{
    Arena *arena = arena_create_child(segment->root->arena);
    arena_defer(arena, close_file, file);
    Fielddata *loaded = arena_copy(arena, &(Fielddata){*text, .file = file}, sizeof *loaded);
    loaded->field.column = &loaded->column;
    WireReader descriptor = wire_reader(segment_file_directory(file));
    if (!column_open(&loaded->column, file, segment->doc_count, &descriptor))
        segment_file_mark_damaged(file);
    bool ok = segment_file_check(file, err);
    if (ok && !find_loaded(segment, text))
        segment_memo_keep((Segment *)segment, &text->postings, &loaded, sizeof(Fielddata *));
    else
        arena_free(arena);
    return ok;
}

static bool load_level(const Segment *segment, Str name, Task *task, Error *err)
{
    const SegmentField *text = segment_field(segment, name);
    if (!is_text(text) || !text->terms || text->terms->count == 0 || find_loaded(segment, text))
        return true;
    Inversion inversion = {segment, text->terms, task, .arena = arena_create_child(task->arena)};
    SegmentFile *file = invert(&inversion, err) ? write_column(&inversion, err) : NULL;
    arena_free(inversion.arena);
    return file && keep(segment, text, file, err);
}

bool fielddata_load(Segment *segment, Str name, Task *task, Error *err)
{
    VEC_FOR_EACH(level, &segment->levels)
        if (!load_level(*level, name, task, err))
            return false;
    return load_level(segment, name, task, err);
}

int64_t fielddata_bytes(const Segment *segment, Str name)
{
    const SegmentField *text = segment_field(segment, name);
    const Fielddata *loaded = is_text(text) ? find_loaded(segment, text) : NULL;
    int64_t bytes = loaded ? (int64_t)segment_file_size(loaded->file) : 0;
    VEC_FOR_EACH(level, &segment->levels)
        bytes += fielddata_bytes(*level, name);
    return bytes;
}

const SegmentField *segment_values(const Segment *segment, Str name)
{
    const SegmentField *stored = segment_field(segment, name);
    if (!is_text(stored))
        return stored;
    const Fielddata *loaded = find_loaded(segment, stored);
    return loaded ? &loaded->field : NULL;
}
