/* What a mapping tells clients of its fields. */
#pragma once
#include "base/vec.h"
#include "mapping/mapping.h"

/* A field, a metadata field or an object, as `_field_caps` reports it. */
typedef struct Capability {
    Str name;
    const char *type;
    const Field *field; /* NULL unless it has a column. */
    bool searchable, aggregatable;
    bool is_metadata, is_multi_field, is_in_nested, is_object;
    bool is_dimension;
    MetricKind metric;
    Str labels; /* Its `meta`, as JSON; may be empty. */
} Capability;

typedef VEC(Capability) Capabilities;

/* The fields, but not the objects, that match any of the globs. */
Capabilities mapping_capabilities(const Mapping *mapping, StrList patterns, Arena *arena);
/* False unless `path` is that of an object. */
bool mapping_object_capability(const Mapping *mapping, Str path, Capability *object);

/* The members of `GET _mapping/field`, inside an open object. */
void mapping_write_fields(const Mapping *mapping, StrList patterns, bool with_defaults,
                          JsonWriter *out);
