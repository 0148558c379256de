#include "mapping/fetch.h"
#include "mapping/types/type.h"

bool field_fetch_prepare(FieldFetch *fetch, const Field *field, Str format, Arena *arena,
                         Error *err)
{
    *fetch = (FieldFetch){field, field->format, str_is(format, "wkt")};
    if (format.len == 0)
        return true;
    if (value_kind_is_date(field->format.kind))
        return value_format_customize(&fetch->format, arena, format, STR_NONE, err);
    if (field->format.kind == VALUE_GEO_POINT)
        return fetch->as_wkt || str_is(format, "geojson") ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "Unrecognized geometry format [%.*s].",
                         STR_ARG(format));
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Field [%.*s] of type [%s] doesn't support formats.", STR_ARG(field->path),
                     field->type->name);
}

static size_t write_indexed(const FieldFetch *fetch, const Json *value, Arena *scratch,
                            JsonWriter *out)
{
    const Field *field = fetch->field;
    ValueSink sink;
    Error ignored;
    value_sink_begin(&sink, scratch, 1, field->position_slot + 1);
    if (!field->type->index(field, value, &sink, &ignored) || sink.fields.len == 0)
        return 0;
    const FieldValue *indexed = sink.fields.items[0].items;
    if (value_kind_has_terms(field->format.kind))
        value_write_term(&fetch->format, (Str){indexed->term, indexed->term_len}, out);
    else
        value_write_key(&fetch->format, indexed->key, out);
    return 1;
}

size_t field_fetch_values(const FieldFetch *fetch, const Json *value, Arena *scratch,
                          JsonWriter *out)
{
    const Field *field = fetch->field;
    if (value->type == JSON_NULL && !(value = field->null_value))
        return 0;
    if (json_is_container(value) && !field_takes_whole(field, value)) {
        size_t count = 0;
        if (value->type == JSON_ARRAY)
            JSON_FOR_EACH(element, value)
                count += field_fetch_values(fetch, element, scratch, out);
        return count;
    }
    if (field->type->fetch)
        return field->type->fetch(fetch, value, scratch, out);
    if (field->schema.column != COLUMN_NORM)
        return write_indexed(fetch, value, scratch, out);
    json_string(out, value->text);
    return 1;
}
