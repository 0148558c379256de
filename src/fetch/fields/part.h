/* A hit's `fields`: what `fields`, `docvalue_fields`, `stored_fields` and `script_fields` ask for,
 * and the field that the search is collapsed on. */
#pragma once
#include "fetch/part.h"

extern const FetchPart fields_part;
/* A hit's `_ignored`: its fields that had a value left out. */
extern const FetchPart ignored_part;
extern const Setting setting_max_docvalue_fields, setting_max_script_fields;
