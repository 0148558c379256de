/* A field's value in the source, as the `fields` option shows it: as it was indexed, so with
 * `null_value` for null, and without what was too long or malformed. */
#pragma once
#include "mapping/field.h"

/* Constant once it is prepared. */
typedef struct FieldFetch {
    const Field *field;
    ValueFormat format;
    bool as_wkt; /* Of points, in place of GeoJSON. */
} FieldFetch;

/* `format` may be empty. Refuses one that the field's type does not take. */
bool field_fetch_prepare(FieldFetch *fetch, const Field *field, Str format, Arena *arena,
                         Error *err);
/* `value` is what the source has at the field's `source_path`, or at a field that is copied to it.
 * Writes each value in it, through any arrays, into an open array, and returns their number. */
size_t field_fetch_values(const FieldFetch *fetch, const Json *value, Arena *scratch,
                          JsonWriter *out);
