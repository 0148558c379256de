#include "base/memory.h"
#include "segment/column/by_run.h"
#include "segment/directory.h"
#include "segment/state.h"
#include "segment/terms/postings.h"

static bool read_field(Segment *segment, Str name, WireReader *in)
{
    Arena *arena = segment->root->arena;
    uint64_t kind = wire_get_varint(in);
    uint64_t postings = wire_get_varint(in);
    uint64_t terms_kind = wire_get_varint(in);
    size_t count = segment->fields.len;
    if (in->failed || postings > POSTINGS_POSITIONS || terms_kind > FIELD_VALUE_INDEX ||
        (count > 0 && str_compare(segment->fields.items[count - 1].name, name) >= 0))
        return false;

    Column *column = arena_new(arena, Column);
    if (!column_open(column, segment->file, segment->doc_count, in) || column->kind != kind)
        return false;
    /* The terms of a dimension count documents, not runs. */
    uint32_t term_docs =
        (segment == segment->root->series.runs ? segment->root : segment)->doc_count;
    Terms *terms = NULL;
    if (terms_kind != FIELD_WITHOUT_TERMS) {
        terms = arena_new(arena, Terms);
        if (!terms_open(terms, segment->file, term_docs, in) || terms->detail != postings)
            return false;
    }
    vec_push(arena, &segment->fields,
             (SegmentField){name, column, terms, (PostingsDetail)postings,
                            terms_kind == FIELD_VALUE_INDEX});
    return terms_kind == FIELD_OWN_TERMS || (kind != COLUMN_ORDINAL && kind != COLUMN_NORM);
}

static bool read_table(Column *column, const Segment *segment, uint32_t len, WireReader *in)
{
    return column_open(column, segment->file, len, in) && column->kind == COLUMN_LONG &&
           column->dense && column->single;
}

static bool read_order(Segment *segment, WireReader *in)
{
    if (!segment_order_decode(in, segment->arena, &segment->order))
        return false;
    if (!wire_get_varint(in))
        return true;
    Column *slots = arena_new(segment->arena, Column);
    source_store_permute(segment->source, slots);
    return column_open(slots, segment->file, segment->doc_count, in) &&
           slots->kind == COLUMN_LONG && slots->single &&
           slots->doc_count == source_store_slot_count(segment->source);
}

static Segment *level_create(Segment *root)
{
    Segment *level = arena_new(root->arena, Segment);
    level->parent = level->root = root;
    level->file = root->file;
    return level;
}

/* Shows the field that the runs just gained as a field of the documents. */
static bool read_dimension(Segment *root, WireReader *in)
{
    const Segment *runs = root->series.runs;
    SegmentField field = runs->fields.items[runs->fields.len - 1];
    Column *column = arena_new(root->arena, Column);
    if (field.postings != POSTINGS_NONE ||
        !column_open_by_run(column, field.column, root->series.starts, in))
        return false;
    field.column = column;
    vec_push(root->arena, &root->fields, field);
    return true;
}

static bool read_series(Segment *root, Segment *runs, WireReader *in)
{
    const SegmentField *time = segment_field(root, STR(SERIES_TIME_FIELD));
    if (!time || !time->column->dense || !time->column->single || !series_open(root, in))
        return false;
    root->series.timestamps = time->column;
    root->series.runs = runs;
    runs->doc_count = root->series.count;
    while (in->at < in->end)
        if (!read_field(runs, wire_get_str(in), in) || !read_dimension(root, in))
            return false;
    SegmentField *fields = root->fields.items;
    qsort(fields, root->fields.len, sizeof *fields, str_compare_indirect);
    for (size_t i = 1; i < root->fields.len; i++)
        if (str_equals(fields[i - 1].name, fields[i].name))
            return false;
    return true;
}

static Segment *read_level(Segment *root, WireReader *in)
{
    Segment *level = level_create(root);
    level->path = wire_get_str(in);
    if (level->path.len == 0)
        return read_series(root, level, in) ? level : NULL;
    level->parent = segment_level(root, wire_get_str(in));
    uint64_t doc_count = wire_get_varint(in);
    if (doc_count == 0 || doc_count > SEGMENT_MAX_DOCS || level->parent == root->empty_level ||
        segment_level(root, level->path) != root->empty_level)
        return NULL;
    level->doc_count = (uint32_t)doc_count;
    vec_push(root->arena, &root->levels, level);
    return read_table(&level->parents, root, level->doc_count, in) &&
                   read_table(&level->starts, root, level->parent->doc_count + 1, in)
               ? level
               : NULL;
}

static bool read_directory(Segment *segment)
{
    WireReader in = wire_reader(segment_file_directory(segment->file));
    uint64_t doc_count = wire_get_varint(&in);
    uint64_t source_count = wire_get_varint(&in);
    if (doc_count == 0 || doc_count > SEGMENT_MAX_DOCS || source_count > doc_count)
        return false;
    segment->doc_count = (uint32_t)doc_count;
    segment->source = source_store_open(segment->file, (uint32_t)source_count, &in);
    if (!segment->source || !read_order(segment, &in))
        return false;
    segment->empty_level = level_create(segment);
    for (Segment *level = segment; in.at < in.end;) {
        Str name = wire_get_str(&in);
        if (name.len ? !read_field(level, name, &in) : !(level = read_level(segment, &in)))
            return false;
    }
    MetaField absent = segment->series.count ? META_ID : META_TSID;
    for (MetaField meta = 0; meta < FIRST_MAPPED_FIELD; meta++) {
        const SegmentField *field = segment_field(segment, meta_schemas[meta].name);
        if (field ? field->column->kind != meta_schemas[meta].column
                  : meta != META_ROUTING && meta != absent && meta < META_SYNC_OWNER)
            return false;
        segment->meta[meta] = field;
    }
    return !in.failed;
}

Segment *segment_open(SegmentFile *file, Error *err)
{
    Arena *arena = arena_create(NULL);
    Segment *segment = arena_new(arena, Segment);
    segment->references = 1;
    segment->root = segment;
    segment->arena = arena;
    segment->file = file;
    if (!read_directory(segment))
        segment_file_mark_damaged(file);
    if (segment_file_check(file, err))
        return segment;
    segment_release(segment);
    return NULL;
}

Segment *segment_retain(Segment *segment)
{
    atomic_fetch_add_explicit(&segment->references, 1, memory_order_relaxed);
    return segment;
}

void segment_release(Segment *segment)
{
    if (!segment || atomic_fetch_sub_explicit(&segment->references, 1, memory_order_acq_rel) > 1)
        return;
    if (segment->source)
        source_store_close(segment->source);
    segment_file_close(segment->file);
    arena_free(segment->arena);
}

uint32_t segment_doc_count(const Segment *segment)
{
    return segment->doc_count;
}

const SegmentFile *segment_file(const Segment *segment)
{
    return segment->file;
}

SegmentOrder segment_order(const Segment *segment)
{
    return segment->order;
}

const SourceStore *segment_source(const Segment *segment)
{
    return segment->source;
}

const SegmentField *segment_field(const Segment *segment, Str name)
{
    if (segment->fields.len == 0)
        return NULL;
    return bsearch(&name, segment->fields.items, segment->fields.len, sizeof(SegmentField),
                   str_compare_indirect);
}

const SegmentField *segment_meta_field(const Segment *segment, MetaField field)
{
    return segment->meta[field];
}

const SegmentField *segment_fields(const Segment *segment, size_t *count)
{
    *count = segment->fields.len;
    return segment->fields.items;
}

bool segment_check(const Segment *segment, Error *err)
{
    return segment_file_check(segment->file, err);
}

uint32_t segment_find_id(const Segment *segment, Str id, const WindowBits *live)
{
    SeriesId point;
    if (segment->series.count)
        return series_id_parse(id, &point) ? series_find_point(segment, &point, live) : NO_DOC;
    const Terms *ids = segment->meta[META_ID]->terms;
    TermInfo info;
    return terms_find(ids, id, &info) ? postings_last_live(ids, &info, live) : NO_DOC;
}

static int64_t meta_number(const Segment *segment, MetaField field, uint32_t doc)
{
    int64_t key;
    return column_first_key(segment->meta[field]->column, doc, &key) ? key : 0;
}

DocStamp segment_doc_stamp(const Segment *segment, uint32_t doc)
{
    return (DocStamp){meta_number(segment, META_SEQ_NO, doc),
                      meta_number(segment, META_PRIMARY_TERM, doc),
                      meta_number(segment, META_VERSION, doc)};
}

SyncMark segment_doc_mark(const Segment *segment, uint32_t doc)
{
    if (!segment->meta[META_SYNC_OWNER] || !segment->meta[META_SYNC_FINGERPRINT])
        return (SyncMark){0};
    return (SyncMark){(uint64_t)meta_number(segment, META_SYNC_OWNER, doc),
                      (uint64_t)meta_number(segment, META_SYNC_FINGERPRINT, doc)};
}

static Str point_id(const SeriesTable *series, uint32_t doc, TermsCursor *cursor)
{
    int64_t time;
    if (!series || !column_first_key(series->timestamps, doc, &time))
        return STR_NONE;
    return series_id_print(series->tsids[series_run_of(series, doc)], time,
                           terms_cursor_lend(cursor, SERIES_ID_LEN));
}

void segment_prefetch_id(const Segment *segment, uint32_t doc, PrefetchStep step)
{
    const SegmentField *ids = segment->meta[META_ID];
    int64_t ordinal;
    if (!ids || segment->series.count)
        return;
    if (step == PREFETCH_TABLE)
        column_prefetch(ids->column, doc);
    else if (column_first_key(ids->column, doc, &ordinal))
        terms_prefetch(ids->terms, (uint32_t)ordinal, step == PREFETCH_DATA);
}

Str segment_doc_meta(const Segment *segment, uint32_t doc, MetaField field, TermsCursor *cursor)
{
    if (field == META_ID && segment->series.count)
        return point_id(segment_series(segment), doc, cursor);
    const SegmentField *meta = segment->meta[field];
    int64_t ordinal;
    if (!meta || !column_first_key(meta->column, doc, &ordinal))
        return STR_NONE;
    terms_cursor_bind(cursor, meta->terms);
    if (terms_seek_ordinal(cursor, (uint32_t)ordinal))
        return terms_term(cursor);
    segment_file_mark_damaged(segment->file);
    return STR_NONE;
}
