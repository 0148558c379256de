/* A hit's `fields`: what `fields`, `docvalue_fields`, `stored_fields` and `script_fields` ask for,
 * and the field that the search is collapsed on. */
#pragma once
#include "fetch/part.h"

extern const FetchPart fields_part;
/* The part's spec `own`, with the `fields` of `outer` if it has none. Either may be NULL. */
void *fields_spec_inherit(void *own, const void *outer, Arena *arena);
/* A hit's `_ignored`: its fields that had a value left out. */
extern const FetchPart ignored_part;
extern const Setting setting_max_docvalue_fields, setting_max_script_fields;
