/* One field's definition: reading it, comparing it with an earlier one, and printing it. */
#pragma once
#include "mapping/types/type.h"

/* Skips `type` and `fields`, which are the caller's. Borrows `path`. NULL on failure. */
Field *leaf_parse(Arena *arena, const Settings *settings, const struct AnalyzerCatalog *catalog,
                  const FieldType *type, Str path, const Json *definition, Error *err);
size_t leaf_part_count(const FieldType *type);
bool leaf_check_update(const Field *old, const Field *updated, Error *err);
/* Its members other than `fields`, inside an open object. */
void leaf_print(const Field *field, JsonWriter *out);
/* Those that leaf_print leaves out. */
void leaf_print_defaults(const Field *field, JsonWriter *out);
