/* Fields whose values are read from the source: those of `fields` and of `stored_fields`. */
#pragma once
#include "fetch/fields/output.h"
#include "fetch/source_picker.h"
#include "mapping/fetch.h"

typedef struct SourceFields SourceFields;

SourceFields *source_fields_create(const Mapping *mapping, Arena *arena);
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
/* Adds the member `ignored_field_values`, unless there are none. */
void ignored_values_write(const IgnoredValues *ignored, Arena *scratch, JsonWriter *out);

/* The stored fields that `patterns` name at a nested level or the root, or NULL for none. */
SourceFields *stored_fields_bind(const Mapping *mapping, StrList patterns, Str level, Arena *arena);
