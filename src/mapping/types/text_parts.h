/* Hidden fields that hold the prefixes and the shingles of a text field's words. */
#pragma once
#include "mapping/types/type.h"

extern const char *const text_part_names[], *const as_you_type_part_names[];
extern const Param param_index_prefixes, param_index_phrases, param_max_shingle_size;

bool text_check_parts(const Field *field, Error *err);
void text_derive_parts(Field *field, Arena *arena);
void as_you_type_derive_parts(Field *field, Arena *arena);
