/* The fields of an index. A mapping is immutable and shared by reference count. */
#pragma once
#include "base/settings.h"
#include "mapping/field.h"

typedef struct Mapping Mapping;

/* `base` (NULL for a new index) with `update` (a `mappings` object, or NULL) merged in, under the
 * index's settings. Fields keep the schema ids they have in `base`. Refuses a conflict, an unknown
 * type or parameter, and a breach of the limits. The result has one reference. */
Mapping *mapping_merge(const Mapping *base, const Json *update, const Settings *settings,
                       Error *err);
/* The same for a mapping that was accepted earlier: a limit lowered since does not refuse it. */
Mapping *mapping_restore(const Mapping *base, const Json *stored, const Settings *settings,
                         Error *err);
Mapping *mapping_retain(const Mapping *mapping);
void mapping_release(Mapping *mapping);

/* The `mappings` object, as GET shows it. Merging it into NULL gives the same mapping. */
Str mapping_json(const Mapping *mapping);
bool mapping_routing_required(const Mapping *mapping);

/* A leaf, a multi-field or a metadata field such as `_id`. NULL when there is none. */
const Field *mapping_field(const Mapping *mapping, Str name);
/* The same, or one key of a flattened field, which is made in `arena`. */
const Field *mapping_resolve(const Mapping *mapping, Str name, Arena *arena);

typedef struct FieldList {
    const Field *const *items;
    size_t len;
} FieldList;

/* The fields whose names match a glob, sorted by name. Metadata fields match only by full name. */
FieldList mapping_match_fields(const Mapping *mapping, Str pattern, Arena *arena);
/* What the values of a field of the named type are. False for an unknown type. */
bool field_type_value_kind(Str type, ValueKind *kind);
const struct AnalyzerCatalog *mapping_catalog(const Mapping *mapping);
/* The named analyzer of this index, or NULL. */
const Analyzer *mapping_analyzer(const Mapping *mapping, Str name);

extern const Setting setting_total_fields_limit, setting_mapping_depth_limit,
    setting_ignore_malformed, setting_ignore_above, setting_coerce, setting_field_name_limit,
    setting_array_objects_limit, setting_ignore_excess_fields;
