/* Fields whose values are read from the source: those of `fields` and of `stored_fields`. */
#pragma once
#include "fetch/fields/output.h"
#include "fetch/source_picker.h"
#include "mapping/fetch.h"

typedef struct SourceFields SourceFields;

/* For objects that stand at `prefix`, which is empty for whole documents. */
SourceFields *source_fields_create(const Mapping *mapping, Str prefix, Arena *arena);
/* A name that is added again takes the later format. */
void source_fields_add(SourceFields *fields, Str name, FieldFetch fetch);
/* Also shows, as they are, values that have no mapping and whose paths match the glob. */
void source_fields_add_unmapped(SourceFields *fields, Str pattern);

/* Values that were too long or malformed to be indexed. */
typedef struct IgnoredValue {
    Str name;
    const Json *value;
} IgnoredValue;

typedef VEC(IgnoredValue) IgnoredValues;

/* `ignored` may be NULL. The values of one field stand together in it. */
void source_fields_write(const SourceFields *fields, const Json *object, FieldsOutput *output,
                         IgnoredValues *ignored);
/* The same for an object of the nested field at `level`, shown within the nested fields above it.
 */
void source_fields_write_within(const SourceFields *fields, Str level, const Json *object,
                                FieldsOutput *output, IgnoredValues *ignored);
/* Adds the member `ignored_field_values`, unless there are none. */
void ignored_values_write(const IgnoredValues *ignored, Arena *scratch, JsonWriter *out);

/* The stored fields that `patterns` name, or NULL if there are none. */
SourceFields *stored_fields_bind(const Mapping *mapping, StrList patterns, Str prefix,
                                 Arena *arena);
