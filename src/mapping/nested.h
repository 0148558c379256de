/* Objects of the type `nested`, each of which is indexed as a document of its own. */
#pragma once
#include "mapping/mapping.h"

typedef struct NestedObject {
    LevelSchema level;
    const struct NestedObject *parent; /* NULL under the root. */
    bool include_in_parent, include_in_root;
} NestedObject;

/* NULL unless the object at `path` is nested. */
const NestedObject *mapping_nested(const Mapping *mapping, Str path);
StrList mapping_nested_paths(const Mapping *mapping, Arena *arena);
/* The nearest nested object above a field or an object, which need not be mapped, or NULL. */
const NestedObject *mapping_nested_above(const Mapping *mapping, Str path);

/* Whether the root has the object's values too. True of NULL, which stands for the root. */
bool nested_reaches_root(const NestedObject *object);
/* Whether `object` is below the level at `path`, which is empty for the root. */
bool nested_is_below(const NestedObject *object, Str path);

extern const Setting setting_nested_fields_limit, setting_nested_objects_limit;
