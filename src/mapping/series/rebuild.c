/* A segment's fields and a residue's entries are both in order of path, so one pass merges them. */
#include "mapping/definition/tree.h"
#include "mapping/geo/point.h"
#include "mapping/mask.h"
#include "mapping/source.h"
#include <math.h>

struct SourceLoader {
    Arena *arena;
    SourceReader *stored;
    Arena *scratch;
    /* The rest is made for the first source that is rebuilt. */
    ColumnReader *column;
    TermsCursor *terms;
    JsonWriter out;
    Str open; /* The path of the objects that are open in `out`, with a final dot. */
};

SourceLoader *source_loader_create(Arena *arena)
{
    SourceLoader *loader = arena_new(arena, SourceLoader);
    *loader = (SourceLoader){.arena = arena, .stored = source_reader_create(arena)};
    return loader;
}

static void free_output(void *buf)
{
    buf_free(buf);
}

static void begin_source(SourceLoader *loader)
{
    if (!loader->column) {
        loader->column = column_reader_create(loader->arena);
        loader->terms = terms_cursor_create(loader->arena);
        loader->out.buf.budget = arena_budget(loader->arena);
        arena_defer(loader->arena, free_output, &loader->out.buf);
    }
    json_rewind(&loader->out, (JsonMark){0});
    json_begin_object(&loader->out);
}

/* Closes the objects that do not hold `path`. */
static void leave_objects(SourceLoader *loader, Str path)
{
    Str *open = &loader->open;
    while (!str_starts_with(path, *open)) {
        size_t dot = str_find_last(str_slice(*open, 0, open->len - 1), '.');
        open->len = dot == STR_NOT_FOUND ? 0 : dot + 1;
        json_end_object(&loader->out);
    }
}

/* The first `parent_len` bytes of `path` name objects, each followed by a dot. */
static void write_key(SourceLoader *loader, Str path, size_t parent_len)
{
    leave_objects(loader, str_slice(path, 0, parent_len));
    Str rest = str_slice(path, loader->open.len, parent_len), name;
    while (str_split_next(&rest, '.', &name)) {
        json_key_str(&loader->out, name);
        json_begin_object(&loader->out);
    }
    loader->open = str_slice(path, 0, parent_len);
    json_key_str(&loader->out, str_skip(path, parent_len));
}

static size_t mapped_parent_len(const Mapping *mapping, Str path)
{
    size_t len = 0;
    for (const MappingNode *object = &mapping->root; !object->flat;) {
        Str rest = str_skip(path, len);
        size_t dot = str_find(rest, '.');
        object = dot == STR_NOT_FOUND ? NULL : object_slot(object, str_slice(rest, 0, dot))->node;
        if (!object || object->field)
            break;
        len += dot + 1;
    }
    return len;
}

static void write_value(SourceLoader *loader, const Field *field, int64_t key)
{
    JsonWriter *out = &loader->out;
    if (field->schema.column == COLUMN_ORDINAL) {
        if (terms_seek_ordinal(loader->terms, (uint32_t)key))
            value_write_term(&field->format, terms_term(loader->terms), out);
        else
            json_null(out); /* The segment is damaged, and marked so. */
    } else if (field->format.kind == VALUE_GEO_POINT) {
        GeoPoint point = geo_decode(key);
        json_begin_object(out);
        json_put_double(out, "lat", point.lat);
        json_put_double(out, "lon", point.lon);
        json_end_object(out);
    } else {
        value_write_key(&field->format, key, out);
    }
}

static void write_submetrics(SourceLoader *loader, const Field *field, const Segment *segment,
                             uint32_t doc)
{
    double values[SUBMETRIC_KINDS];
    for (Submetric kind = 0; kind < SUBMETRIC_KINDS; kind++) {
        const Field *part = field_submetric(field, kind);
        const SegmentField *stored = part ? segment_field(segment, part->schema.name) : NULL;
        int64_t key;
        values[kind] =
            stored && column_first_key(stored->column, doc, &key) ? key_to_double(key) : NAN;
    }
    json_begin_object(&loader->out);
    submetrics_write(values, &loader->out);
    json_end_object(&loader->out);
}

static void write_field(SourceLoader *loader, const MappingNode *node, const Segment *segment,
                        const SegmentField *stored, uint32_t doc)
{
    int64_t first;
    if (!column_first_key(stored->column, doc, &first))
        return;
    const Field *field = node->field;
    bool has_terms = field->schema.column == COLUMN_ORDINAL;
    write_key(loader, node->path, node->path.len - node->name.len);
    if (field_is_preaggregated(field)) {
        write_submetrics(loader, field, segment, doc);
        return;
    }
    if (has_terms)
        terms_cursor_bind(loader->terms, stored->terms);
    ColumnValues values = {0};
    if (!stored->column->single) {
        DocBatch batch = {doc / WINDOW_DOCS, 1, .offsets = &(uint16_t){doc % WINDOW_DOCS}};
        column_reader_bind(loader->column, stored->column);
        values = (has_terms ? column_read_ordinals : column_read_keys)(loader->column, &batch);
    }
    if (values.count <= 1) {
        write_value(loader, field, first);
        return;
    }
    json_begin_array(&loader->out);
    for (uint32_t i = 0; i < values.count; i++)
        write_value(loader, field, has_terms ? values.ordinals[i] : values.keys[i]);
    json_end_array(&loader->out);
}

/* What is left to read of one. */
typedef struct Residue {
    const Json *stray, *strays_end;
    const Json *entry, *end;
} Residue;

static bool open_residue(Str text, Arena *arena, Residue *residue, Error *err)
{
    const Json *array = json_parse_padded(arena, text, err);
    if (!array)
        return false;
    if (array->len % 2 == 0)
        return error_set(err, ERR_CORRUPT, "the residue of a source is incomplete");
    const Json *entries = array + 1 + array[1].span;
    *residue = (Residue){array + 2, entries, entries, array + array->span};
    return true;
}

static bool is_stray(Residue *residue, Str path)
{
    while (residue->stray != residue->strays_end && str_compare(residue->stray->text, path) < 0)
        residue->stray++;
    return residue->stray != residue->strays_end && str_equals(residue->stray->text, path);
}

/* Those before `path`, or all if that is NULL. */
static void write_entries(SourceLoader *loader, const Mapping *mapping, Residue *residue,
                          const Str *path)
{
    while (residue->entry != residue->end &&
           (!path || str_compare(residue->entry->text, *path) < 0)) {
        const Json *value = residue->entry + residue->entry->span;
        write_key(loader, residue->entry->text, mapped_parent_len(mapping, residue->entry->text));
        json_value(&loader->out, value);
        residue->entry = value + value->span;
    }
}

static bool rebuild(SourceLoader *loader, const Mapping *mapping, const Segment *segment,
                    uint32_t doc, Str *source, Error *err)
{
    begin_source(loader);
    Residue residue = {0};
    if (source->len && !open_residue(*source, loader->scratch, &residue, err))
        return false;
    MappingNode doc_count = {(Field *)&mapping->doc_count, .name = DOC_COUNT_FIELD,
                             .path = DOC_COUNT_FIELD};
    size_t count;
    const SegmentField *fields = segment_fields(segment, &count);
    for (const SegmentField *stored = fields; stored < fields + count; stored++) {
        const MappingNode *node = str_map_get(&mapping->nodes, stored->name);
        if (!node && str_equals(stored->name, DOC_COUNT_FIELD))
            node = &doc_count;
        if (!node || !node->field || !node->field->rebuilt || is_stray(&residue, stored->name))
            continue;
        write_entries(loader, mapping, &residue, &stored->name);
        write_field(loader, node, segment, stored, doc);
    }
    write_entries(loader, mapping, &residue, NULL);
    leave_objects(loader, STR_NONE);
    json_end_object(&loader->out);
    *source = buf_str(&loader->out.buf);
    return segment_check(segment, err);
}

bool source_load(SourceLoader *loader, const Mapping *mapping, const Segment *segment, uint32_t doc,
                 Str *source, Error *err)
{
    if (!source_read(loader->stored, segment_source(segment), doc, source, err))
        return false;
    if (!mapping)
        return true;
    bool rebuilds = mapping->series.enabled && (source->len == 0 || source->ptr[0] == '[');
    bool trims = mapping->stores_whole && mapping_trims_source(mapping);
    if (!rebuilds && !trims && !mapping->masking)
        return true;
    if (!loader->scratch)
        loader->scratch = arena_create_child(loader->arena);
    arena_reset(loader->scratch);
    return (!rebuilds || rebuild(loader, mapping, segment, doc, source, err)) &&
           source_mask(mapping, loader->scratch, source, err) &&
           (!trims || source_trim(mapping, loader->scratch, source, err));
}
