/* The fields of a document that its mapping lacks, and the update that would add them. */
#pragma once
#include "mapping/definition/tree.h"

/* Starts zeroed but for `wanted`. */
typedef struct NewFields {
    const Json *wanted; /* NULL, or an object that names a template for some paths. */
    StrMap by_path;
    Buf path; /* Scratch. */
    size_t limit;
} NewFields;

/* Chooses types for `value`, and for all that is in it, as the member `name` of `parent`. What is
 * in an object that a template defines is left for a walk with that definition. */
bool new_fields_add(NewFields *found, const Mapping *mapping, Arena *arena,
                    const MappingNode *parent, Str name, const Json *value, Error *err);
/* Gives a constant field that has no value yet its value. */
void new_fields_learn(NewFields *found, Arena *arena, const Field *constant, Str value);
/* A `mappings` object, padded for json_parse_padded. */
Str new_fields_update(const NewFields *found, Arena *arena);
void new_fields_free(NewFields *found);
