#include "fetch/fields/stored.h"
#include "fetch/fields/from_source.h"
#include "mapping/document.h"
#include <stdlib.h>

bool stored_fields_need_source(StrList names)
{
    VEC_FOR_EACH(name, &names)
        if (!str_is(*name, "_none_") && !str_is(*name, "_id") && !str_is(*name, "_routing"))
            return true;
    return false;
}

/* A document that is still in the log has no columns, so it is parsed again. */
static bool write_ignored(const Mapping *mapping, Str source, Arena *scratch, JsonWriter *out,
                          Error *err)
{
    Document document = {.source = source};
    Str update, name = STR("_ignored");
    if (document_parse_accepted(mapping, scratch, &document, &update, err) == PARSE_FAILED)
        return false;
    VEC(Str) names = {0};
    for (size_t i = 0; i < document.field_count; i++)
        if (str_equals(document.fields[i].field->name, name))
            VEC_FOR_EACH(value, &document.fields[i])
                vec_push(scratch, &names, (Str){value->term, value->term_len});
    if (names.len == 0)
        return true;
    qsort(names.items, names.len, sizeof(Str), str_compare_indirect);
    json_put_array(out, "_ignored");
    for (size_t i = 0; i < names.len; i++)
        if (i == 0 || !str_equals(names.items[i - 1], names.items[i]))
            json_string(out, names.items[i]);
    json_end_array(out);
    return true;
}

bool stored_fields_write(const Mapping *mapping, StrList names, Str source, Arena *scratch,
                         JsonWriter *out, Error *err)
{
    bool wants_ignored = false;
    VEC_FOR_EACH(name, &names)
        wants_ignored |= str_is(*name, "_ignored");
    if (wants_ignored && !write_ignored(mapping, source, scratch, out, err))
        return false;
    const SourceFields *fields = stored_fields_bind(mapping, names, STR_NONE, scratch);
    if (!fields)
        return true;
    const Json *object = json_parse_padded(scratch, source, err);
    if (!object)
        return false;
    FieldsOutput output = fields_output_begin(out, "fields", scratch);
    source_fields_write(fields, object, &output, NULL);
    fields_output_end(&output);
    return true;
}
