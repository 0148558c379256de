/* A mapping in which some fields are unmapped, and through which no source shows them. */
#pragma once
#include "base/vec.h"
#include "mapping/mapping.h"

/* Globs. `grant` matches a field's name, or that of the field it is a part of. `except` also takes
 * away all that lies below a match. */
typedef struct FieldGrant {
    StrList grant, except;
} FieldGrant;

typedef VEC(FieldGrant) FieldGrants;
/* A field shows if, in each of these sets, some grant allows it. */
typedef VEC(FieldGrants) FieldMask;

/* Copies `mask`. `routing_field` is the one whose values `_routing` repeats, or empty. The result
 * has one reference and holds one of `whole`. It is for reading only: it parses no document. */
Mapping *mapping_mask(const Mapping *whole, const FieldMask *mask, Str routing_field);
/* `whole` under the same mask as `masked`, which need not have one. With a reference of its own. */
Mapping *mapping_mask_like(const Mapping *whole, const Mapping *masked);
bool mapping_is_masked(const Mapping *mapping);
bool mapping_shows_routing(const Mapping *mapping);
bool mapping_hides_metadata(const Mapping *mapping, Str name);
/* How often mapping_resolve has been asked, on this thread, for a name that a mask hides. */
size_t mapping_hidden_lookups(void);

/* Leaves the hidden fields out of `source`, which is padded for json_parse_padded, before and
 * after. Does nothing unless the mapping is masked. */
bool source_mask(const Mapping *mapping, Arena *arena, Str *source, Error *err);
