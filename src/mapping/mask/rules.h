/* What a mask's patterns say of a name, and what a masked mapping remembers. */
#pragma once
#include "base/map.h"
#include "mapping/mask.h"

typedef struct Masking {
    const Mapping *whole;
    FieldMask mask;
    Str routing_field;
    StrMap by_keys; /* The flattened fields that show only some keys, by each of their names. */
    bool hides_routing, hides_tsid;
} Masking;

FieldMask mask_copy(const FieldMask *mask, Arena *arena);
/* `owner` is the field whose values `path` holds, or else `path` again. */
bool mask_allows(const FieldMask *mask, Str path, Str owner);
/* Whether it allows the field and whatever keys its values may have. */
bool mask_allows_all_keys(const FieldMask *mask, Str path);

/* As mapping_resolve, for a key of a field that is masked by keys. */
const Field *masking_resolve_key(const Masking *masking, Str name, size_t field_len, Arena *arena);
/* For a name that `masked` did not resolve: see mapping_hidden_lookups. */
void masking_note_miss(const Mapping *masked, Str name, Arena *arena);
