/* What the fields with field data, and the completion fields, take in a shard. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "mapping/mapping.h"
#include "shard/view.h"

typedef enum SizeKind { SIZE_OF_FIELDDATA, SIZE_OF_COMPLETION, SIZE_KINDS } SizeKind;

typedef struct FieldSize {
    Str name;
    int64_t bytes;
} FieldSize;

typedef VEC(FieldSize) FieldSizes;

/* Lists only the fields that take something. */
void field_sizes_measure(const Mapping *mapping, const View *view, Arena *arena,
                         FieldSizes sizes[SIZE_KINDS]);
/* `totals` has an int64 for each name. Returns the sum of `sizes`. */
int64_t field_sizes_add(StrMap *totals, const FieldSizes *sizes, Arena *arena);
