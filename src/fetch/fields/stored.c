#include "fetch/fields/stored.h"
#include "fetch/fields/from_source.h"
#include "mapping/document/ignored.h"
#include "json/compose.h"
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
    Str update;
    if (document_parse_accepted(mapping, scratch, &document, &update, err) == PARSE_FAILED)
        return false;
    StrList names = document_ignored_fields(&document, scratch);
    if (names.len)
        json_put_strings(out, "_ignored", names);
    return true;
}

bool stored_fields_write(const Mapping *mapping, StrList names, Str source, Arena *scratch,
                         JsonWriter *out, Error *err)
{
    bool wants_ignored = false;
    VEC_FOR_EACH(name, &names)
        wants_ignored |= str_is(*name, "_ignored") && mapping_field(mapping, *name);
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
