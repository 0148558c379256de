#include "query/script/fields.h"
#include "base/clock.h"
#include "base/hash.h"
#include "mapping/geo/point.h"
#include "query/field/columnar.h"
#include "query/shard_identity.h"
#include "segment/level.h"
#include "segment/terms/run.h"

enum { FIELDS_MAX = 1000, TERMS_REMEMBERED = 256, REMEMBERED_MAX_BYTES = 42 };

/* A short term, kept to save seeking its ordinal again. If each term has a place of its own, none
 * is replaced within the segment, and values can borrow the text. */
typedef struct KnownTerm {
    uint32_t ordinal_plus_one;
    uint8_t len;
    bool ascii;
    char text[REMEMBERED_MAX_BYTES];
} KnownTerm;

typedef struct DocField {
    ScriptField base;
    const Field *mapped;
    ColumnReader *reader;
    TermsCursor *cursor;
    const ViewSegment *segment;
    const Terms *terms;
    KeyRange bounds;
    TermRun run;
    KnownTerm *known;
    uint64_t epoch;
    ColumnValues values; /* Doubles for a real, and otherwise keys. */
    /* By row, unless each has one value. */
    bool ragged;
    uint32_t *starts;
    int64_t *counts, *firsts;
} DocField;

static void describe(DocField *field, const Field *mapped)
{
    static const ScriptType types[] = {
        [VALUE_LONG] = SCRIPT_LONG,     [VALUE_DOUBLE] = SCRIPT_DOUBLE,
        [VALUE_FLOAT] = SCRIPT_DOUBLE,  [VALUE_BOOLEAN] = SCRIPT_BOOLEAN,
        [VALUE_DATE] = SCRIPT_DATE,     [VALUE_DATE_NANOS] = SCRIPT_DATE,
        [VALUE_UNSIGNED] = SCRIPT_LONG, [VALUE_GEO_POINT] = SCRIPT_GEO_POINT};
    ValueKind kind = mapped->format.kind;
    Str type = str_from(field_type_name(mapped));
    field->mapped = mapped;
    field->base.type = value_kind_has_terms(kind) ? SCRIPT_STRING : types[kind];
    bool narrow = str_is(type, "integer") || str_is(type, "short") || str_is(type, "byte");
    field->base.exact_type = narrow                ? SCRIPT_INT
                             : kind == VALUE_FLOAT ? SCRIPT_FLOAT
                                                   : field->base.type;
    field->base.columnar = kind <= VALUE_DATE || (kind == VALUE_STRING && !mapped->term_prefix.len);
}

static ScriptField *find_field(ScriptDocs *base, Str name, Error *err)
{
    SegmentDocs *docs = (SegmentDocs *)base;
    DocField *field = str_map_get(&docs->fields, name);
    if (field)
        return &field->base;
    if (docs->fields.len == FIELDS_MAX || name.len > TERM_MAX_BYTES) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "a script may read at most [%d] fields, with names of [%d] bytes", FIELDS_MAX,
                  TERM_MAX_BYTES);
        return NULL;
    }
    const Field *mapped = mapping_field(docs->shard->mapping, name);
    if (mapped && !field_open_values(mapped, docs->shard, err))
        return NULL;
    field = arena_new(docs->arena, DocField);
    field->base.name = arena_copy_str(docs->arena, name);
    str_map_put(docs->arena, &docs->fields, field->base.name, field);
    mapped = mapped ? mapped : mapping_resolve(docs->shard->mapping, field->base.name, docs->arena);
    if (mapped)
        describe(field, mapped);
    return &field->base;
}

static void enter_segment(SegmentDocs *docs, DocField *field)
{
    const SegmentField *stored =
        field->mapped ? segment_values(docs->segment->segment, field->mapped->schema.name) : NULL;
    if (!field->reader)
        field->reader = column_reader_create(docs->arena);
    field->segment = docs->segment;
    column_reader_bind(field->reader, stored ? stored->column : NULL);
    field->bounds = stored ? stored->column->bounds : (KeyRange){0, 0};
    field->terms = stored && field->base.type == SCRIPT_STRING ? stored->terms : NULL;
    if (!field->terms)
        return;
    if (!field->cursor) {
        field->cursor = terms_cursor_create(docs->arena);
        field->known = arena_array(docs->arena, KnownTerm, TERMS_REMEMBERED);
    }
    for (size_t i = 0; i < TERMS_REMEMBERED; i++)
        field->known[i].ordinal_plus_one = 0;
    terms_cursor_bind(field->cursor, field->terms);
    field->run = term_run_find(field->terms, field->mapped->term_prefix, docs->arena);
    field->bounds = (KeyRange){0, field->terms->count};
    if (field->run.prefix.len)
        column_reader_restrict(field->reader, field->run.first, field->run.count);
}

static void index_rows(SegmentDocs *docs, DocField *field)
{
    const ColumnValues *values = &field->values;
    if (!field->counts) {
        field->starts = arena_array(docs->arena, uint32_t, WINDOW_DOCS);
        field->counts = arena_array(docs->arena, int64_t, WINDOW_DOCS);
        field->firsts = arena_array(docs->arena, int64_t, WINDOW_DOCS);
    }
    memset(field->counts, 0, docs->batch->count * sizeof *field->counts);
    memset(field->firsts, 0, docs->batch->count * sizeof *field->firsts);
    for (uint32_t i = values->count; values->rows && i-- > 0;) {
        uint32_t row = values->rows[i];
        field->starts[row] = i;
        field->counts[row]++;
        memcpy(&field->firsts[row], &values->keys[i], sizeof(int64_t));
    }
}

static void read_batch(SegmentDocs *docs, DocField *field)
{
    Error err;
    if (field->segment != docs->segment)
        enter_segment(docs, field);
    field->epoch = docs->epoch;
    field->values = (ColumnValues){0};
    if (!column_reserve_batch(field->reader, docs->batch, &err))
        context_fail(docs->shard, &err);
    else
        field->values =
            (field->base.type == SCRIPT_DOUBLE ? column_read_doubles
                                               : column_read_keys)(field->reader, docs->batch);
    field->ragged = field->values.rows || field->values.count != docs->batch->count;
    if (field->ragged)
        index_rows(docs, field);
}

static inline DocField *current(ScriptDocs *docs, ScriptField *field)
{
    if (UNLIKELY(((DocField *)field)->epoch != ((SegmentDocs *)docs)->epoch))
        read_batch((SegmentDocs *)docs, (DocField *)field);
    return (DocField *)field;
}

static uint32_t count_values(ScriptDocs *docs, ScriptField *base)
{
    const DocField *field = current(docs, base);
    return field->ragged ? (uint32_t)field->counts[((SegmentDocs *)docs)->row] : 1;
}

size_t segment_docs_input_count(const SegmentDocs *docs)
{
    return docs->beyond_columns || script_run_has_varied(docs->run) ? SIZE_MAX : docs->fields.len;
}

/* A key of 0 stays so. */
static inline uint64_t pack_code(uint64_t key, uint64_t code, unsigned bits)
{
    return key == 0 || key >> (64 - bits) ? 0 : key << bits | code;
}

void segment_docs_pack_values(SegmentDocs *docs, uint64_t *keys)
{
    uint32_t count = docs->batch->count;
    for (uint32_t row = 0; row < count; row++)
        keys[row] = 1;
    VEC_FOR_EACH(entry, &docs->fields) {
        const DocField *field = current(&docs->base, entry->value);
        uint64_t least = (uint64_t)field->bounds.min, span = (uint64_t)field->bounds.max - least;
        if (field->base.type == SCRIPT_DOUBLE || span > UINT32_MAX) {
            memset(keys, 0, count * sizeof *keys);
            return;
        }
        /* Codes start at 1, and a 0 ends the field. */
        unsigned bits = 64 - (unsigned)__builtin_clzll(span + 1);
        const ColumnValues *values = &field->values;
        for (uint32_t i = 0; i < values->count; i++) {
            uint64_t *key = &keys[values->rows ? values->rows[i] : i];
            *key = pack_code(*key, (uint64_t)values->keys[i] - least + 1, bits);
        }
        for (uint32_t row = 0; row < count; row++)
            keys[row] = pack_code(keys[row], 0, bits);
    }
}

static ScriptValue term_value(SegmentDocs *docs, DocField *field, uint32_t ordinal)
{
    if (!field->terms)
        return script_string(STR(""));
    KnownTerm *known = &field->known[ordinal % TERMS_REMEMBERED];
    if (known->ordinal_plus_one == ordinal + 1 && field->terms->count <= TERMS_REMEMBERED &&
        !docs->keeps_values)
        return (ScriptValue){
            .type = SCRIPT_STRING, .detail = known->ascii, .len = known->len, .text = known->text};
    if (known->ordinal_plus_one == ordinal + 1)
        return script_copy_string(docs->run, (Str){known->text, known->len});
    Str term = terms_seek_ordinal(field->cursor, field->run.first + ordinal)
                   ? terms_term(field->cursor)
                   : STR("");
    term = str_skip(term, MIN(field->run.prefix.len, term.len));
    Buf printed = {0};
    if (field->mapped->format.kind != VALUE_STRING) {
        value_format_term(&field->mapped->format, term, &printed);
        term = buf_str(&printed);
    }
    ScriptValue value = script_copy_string(docs->run, term);
    buf_free(&printed);
    if (value.len <= REMEMBERED_MAX_BYTES) {
        known->ordinal_plus_one = ordinal + 1;
        known->len = (uint8_t)value.len;
        known->ascii = value.detail;
        memcpy(known->text, value.text, value.len);
    }
    return value;
}

static ScriptValue read_value(ScriptDocs *base, ScriptField *wanted, uint32_t index)
{
    SegmentDocs *docs = (SegmentDocs *)base;
    DocField *field = current(base, wanted);
    uint32_t at = field->ragged ? field->starts[docs->row] + index : docs->row;
    if (wanted->type == SCRIPT_DOUBLE)
        return script_double(field->values.doubles[at]);
    int64_t key = field->values.keys[at];
    if (wanted->type == SCRIPT_STRING)
        return term_value(docs, field, (uint32_t)key);
    switch (field->mapped->format.kind) {
    case VALUE_DATE_NANOS:
        return (ScriptValue){.type = SCRIPT_DATE,
                             .integer = key / NANOS_PER_MILLI,
                             .len = (uint32_t)(key % NANOS_PER_MILLI)};
    case VALUE_UNSIGNED:
        return script_long((int64_t)key_to_unsigned(key));
    case VALUE_GEO_POINT:
        return script_point(docs->run, (ScriptPoint){geo_decode(key).lat, geo_decode(key).lon});
    default:
        return (ScriptValue){.type = wanted->type, .integer = key};
    }
}

static uint32_t present_doc(const SegmentDocs *docs)
{
    return window_base(docs->batch->window) + docs->batch->offsets[docs->row];
}

static const Json *read_source(ScriptDocs *base, Arena *arena, Error *err)
{
    SegmentDocs *docs = (SegmentDocs *)base;
    docs->beyond_columns = true;
    if (docs->given_source)
        return docs->given_source;
    if (!docs->source)
        docs->source = source_loader_create(docs->arena);
    const Segment *level = docs->segment->segment, *root = segment_root(level);
    Str source;
    return source_load(docs->source, docs->shard->mapping, root,
                       level_ancestor(root, level, present_doc(docs)), &source, err)
               ? json_parse_padded(arena, source, err)
               : NULL;
}

static uint32_t doc_number(ScriptDocs *base)
{
    SegmentDocs *docs = (SegmentDocs *)base;
    docs->beyond_columns = true;
    return docs->segment->base + present_doc(docs);
}

static ScriptColumn read_column(ScriptDocs *docs, ScriptField *base)
{
    const DocField *field = current(docs, base);
    return field->ragged ? (ScriptColumn){field->counts, field->firsts}
                         : (ScriptColumn){NULL, field->values.keys};
}

static int64_t find_ordinal(ScriptDocs *docs, ScriptField *base, Str text)
{
    const DocField *field = current(docs, base);
    TermInfo info;
    return field->terms && terms_find(field->terms, text, &info) ? (int64_t)info.ordinal : -1;
}

static double distance(ScriptPoint a, ScriptPoint b, bool flat)
{
    return (flat ? geo_plane_distance : geo_arc_distance)((GeoPoint){a.lat, a.lon},
                                                          (GeoPoint){b.lat, b.lon});
}

static bool parse_point(Str text, ScriptPoint *point, Error *err)
{
    Json json = json_of_string(STR("origin"), text);
    GeoPoint parsed = {0};
    bool ok = geo_parse_point(&json, &parsed, err);
    *point = (ScriptPoint){parsed.lat, parsed.lon};
    return ok;
}

static bool parse_distance(Str text, double *meters, Error *err)
{
    return geo_parse_distance(text, 1, meters, err);
}

void segment_docs_init(SegmentDocs *docs, const ShardContext *shard, ScriptRun *run, Arena *arena)
{
    static const ScriptGeometry geometry = {distance, parse_point, parse_distance};
    *docs = (SegmentDocs){.base = {.geometry = &geometry,
                                   .field = find_field,
                                   .count = count_values,
                                   .value = read_value,
                                   .source = read_source,
                                   .number = doc_number,
                                   .salt = context_salt(shard, 0),
                                   .column = read_column,
                                   .ordinal = find_ordinal},
                          .shard = shard,
                          .arena = arena,
                          .run = run};
    script_use_docs(run, &docs->base);
}
