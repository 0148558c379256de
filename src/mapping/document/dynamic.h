/* The fields of a document that its mapping lacks, and the update that would add them. */
#pragma once
#include "mapping/definition/tree.h"

/* Starts zeroed. */
typedef struct NewFields {
    StrMap by_path;
    Buf path; /* Scratch. */
    size_t limit;
} NewFields;

/* Chooses types for `value`, and for all that is in it, as the member `name` of `parent`. */
bool new_fields_add(NewFields *found, const Mapping *mapping, Arena *arena,
                    const MappingNode *parent, Str name, const Json *value, Error *err);
/* A `mappings` object, padded for json_parse_padded. */
Str new_fields_update(const NewFields *found, Arena *arena);
void new_fields_free(NewFields *found);
