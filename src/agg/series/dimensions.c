#include "agg/series/dimensions.h"
#include "agg/values/reader.h"
#include "segment/series.h"
#include "json/writer.h"
#include <stdlib.h>

struct DimensionPrinter {
    const View *view;
    Arena *arena;
    VEC(ValuesSource) sources; /* By name. */
    ValuesReader **readers;    /* By segment, one for each source; NULL until used. */
    Buf name;
    JsonWriter json;
};

static void free_buffers(void *context)
{
    DimensionPrinter *printer = context;
    buf_free(&printer->name);
    buf_free(&printer->json.buf);
}

static void add_source(DimensionPrinter *printer, const Field *field)
{
    if (field)
        vec_push(printer->arena, &printer->sources,
                 (ValuesSource){.field = field, .format = field->format});
}

static int compare_sources(const void *a, const void *b)
{
    return str_compare(((const ValuesSource *)a)->field->path,
                       ((const ValuesSource *)b)->field->path);
}

DimensionPrinter *dimension_printer_create(const ShardContext *shard, Arena *arena)
{
    DimensionPrinter *printer = arena_new(arena, DimensionPrinter);
    printer->view = shard->view;
    printer->arena = arena;
    printer->readers = arena_array(arena, ValuesReader *, shard->view->len);
    arena_defer(arena, free_buffers, printer);
    FieldList fields = mapping_match_fields(shard->mapping, STR("*"), arena);
    VEC_FOR_EACH(item, &fields) {
        const Field *field = *item;
        if (field->alias_of.len)
            continue;
        if (field->dimension)
            add_source(printer, field);
        VEC_FOR_EACH(key, &field->dimension_keys) {
            Str path = arena_format(arena, "%.*s.%.*s", STR_ARG(field->path), STR_ARG(*key));
            add_source(printer, mapping_resolve(shard->mapping, path, arena));
        }
    }
    if (printer->sources.len > 1)
        qsort(printer->sources.items, printer->sources.len, sizeof(ValuesSource), compare_sources);
    return printer;
}

static ValuesReader *readers_of(DimensionPrinter *printer, uint32_t segment)
{
    if (printer->readers[segment])
        return printer->readers[segment];
    ValuesReader *readers = arena_array(printer->arena, ValuesReader, printer->sources.len);
    for (size_t i = 0; i < printer->sources.len; i++) {
        readers[i].source = &printer->sources.items[i];
        readers[i].arena = printer->arena;
        values_enter(&readers[i], &printer->view->items[segment]);
    }
    return printer->readers[segment] = readers;
}

static void print_value(DimensionPrinter *printer, ValuesReader *reader, int64_t key)
{
    const ValueFormat *format = &reader->source->format;
    if (values_have_terms(reader->source)) {
        Str term = values_terms_get(&reader->terms, (uint32_t)key);
        value_format_term(format, term, &printer->name);
        value_write_term(format, term, &printer->json);
    } else {
        value_format_key(format, key, &printer->name);
        value_write_key(format, key, &printer->json);
    }
}

static void print_dimension(DimensionPrinter *printer, ValuesReader *reader, ColumnValues values)
{
    Buf *name = &printer->name;
    if (name->len > 1)
        buf_append_str(name, STR(", "));
    buf_append_str(name, reader->source->field->path);
    buf_append_str(name, values.count > 1 ? STR("=[") : STR("="));
    json_key_str(&printer->json, reader->source->field->path);
    if (values.count > 1)
        json_begin_array(&printer->json);
    for (uint32_t i = 0; i < values.count; i++) {
        if (i > 0)
            buf_append_str(name, STR(", "));
        print_value(printer, reader, values.keys[i]);
    }
    if (values.count > 1) {
        buf_append_char(name, ']');
        json_end_array(&printer->json);
    }
}

SeriesKey dimension_print(DimensionPrinter *printer, uint32_t segment, uint32_t run)
{
    const SeriesTable *series = segment_series(printer->view->items[segment].segment);
    uint32_t doc = series && run < series->count ? series->starts[run] : 0;
    DocBatch one = {
        .window = window_of(doc), .count = 1, .offsets = window_all_offsets + window_offset(doc)};
    ValuesReader *readers = readers_of(printer, segment);
    printer->name.len = 0;
    json_rewind(&printer->json, (JsonMark){0});
    buf_append_char(&printer->name, '{');
    json_begin_object(&printer->json);
    for (size_t i = 0; i < printer->sources.len; i++) {
        ColumnValues values = column_read_keys(readers[i].blocks, &one);
        if (values.count > 0)
            print_dimension(printer, &readers[i], values);
    }
    buf_append_char(&printer->name, '}');
    json_end_object(&printer->json);
    return (SeriesKey){buf_str(&printer->name), buf_str(&printer->json.buf)};
}
