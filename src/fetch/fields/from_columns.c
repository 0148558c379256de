#include "fetch/fields/from_columns.h"
#include "query/field/columnar.h"

struct ColumnField {
    Str constant; /* Of every document, unless its `ptr` is NULL. */
    Str stored_name, term_prefix;
    ValueFormat format;
    bool of_root;           /* A nested document has its root's. */
    bool is_id;             /* A time series has no column for it. */
    const Segment *segment; /* The one that `stored` was looked up in. */
    const SegmentField *stored;
};

static void add(ColumnFields *fields, Str name, ColumnField field, Arena *arena)
{
    if (!fields->reader) {
        fields->reader = column_reader_create(arena);
        fields->cursor = terms_cursor_create(arena);
    }
    str_map_put(arena, &fields->by_name, name, arena_copy(arena, &field, sizeof field));
}

bool column_fields_add(ColumnFields *fields, Str name, const Field *field, Str format,
                       const ShardContext *shard, Error *err)
{
    ColumnField column = {.stored_name = field->schema.name,
                          .term_prefix = field->term_prefix,
                          .format = field->format};
    column.of_root = field->schema.id < FIRST_MAPPED_FIELD;
    if (field->is_constant)
        column.constant = field->constant;
    /* A float's doc value is shown with all the digits that it has as a double. */
    if (column.format.kind == VALUE_FLOAT)
        column.format.kind = VALUE_DOUBLE;
    if (str_is(format, "use_field_mapping"))
        format = STR_NONE;
    column.is_id = field->schema.id == META_ID;
    if ((!column.is_id && !field_open_values(field, shard, err)) ||
        !value_format_customize(&column.format, shard->arena, format, STR_NONE, err))
        return false;
    add(fields, name, column, shard->arena);
    return true;
}

bool column_fields_add_builtin(ColumnFields *fields, Str name, const ShardContext *shard)
{
    ColumnField column = {.format = value_format_of(VALUE_LONG), .of_root = true};
    for (MetaField meta = META_SEQ_NO; meta <= META_VERSION; meta++)
        if (str_equals(name, meta_schemas[meta].name))
            column.stored_name = name;
    if (str_is(name, "_index"))
        column.constant = shard->index_name;
    else if (!column.stored_name.len)
        return false;
    add(fields, name, column, shard->arena);
    return true;
}

static size_t write_column(ColumnFields *fields, ColumnField *field, const FetchedDoc *doc,
                           JsonWriter *out)
{
    if (field->constant.ptr) {
        json_string(out, field->constant);
        return 1;
    }
    const Segment *segment = field->of_root ? doc->root : doc->segment->segment;
    uint32_t number = field->of_root ? doc->root_doc : doc->doc;
    if (field->is_id) {
        json_string(out, segment_doc_meta(segment, number, META_ID, fields->cursor));
        return 1;
    }
    if (field->segment != segment) {
        field->segment = segment;
        field->stored = segment_values(segment, field->stored_name);
    }
    if (!field->stored)
        return 0;
    const Column *column = field->stored->column;
    uint16_t offset = (uint16_t)window_offset(number);
    DocBatch batch = {.window = window_of(number), .count = 1, .offsets = &offset};
    int64_t only;
    ColumnValues values = {.keys = &only};
    if (column->single) {
        values.count = column_first_key(column, number, &only);
    } else {
        column_reader_bind(fields->reader, column);
        values = column_read_keys(fields->reader, &batch);
    }
    if (column->kind != COLUMN_ORDINAL) {
        for (uint32_t i = 0; i < values.count; i++)
            value_write_key(&field->format, values.keys[i], out);
        return values.count;
    }
    size_t count = 0;
    terms_cursor_bind(fields->cursor, field->stored->terms);
    for (uint32_t i = 0; i < values.count; i++) {
        if (!terms_seek_ordinal(fields->cursor, (uint32_t)values.keys[i]) ||
            !str_starts_with(terms_term(fields->cursor), field->term_prefix))
            continue;
        value_write_term(&field->format,
                         str_skip(terms_term(fields->cursor), field->term_prefix.len), out);
        count++;
    }
    return count;
}

void column_fields_write(ColumnFields *fields, const FetchedDoc *doc, FieldsOutput *output)
{
    VEC_FOR_EACH(entry, &fields->by_name)
        if (fields_output_open(output, entry->key))
            fields_output_close(output, write_column(fields, entry->value, doc, output->out));
}
