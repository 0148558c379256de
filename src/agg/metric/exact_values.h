/* The result of an exact `cardinality`: the values themselves, so that no two can collide.
 *
 * It is collected in sketches that never estimate. A number stands there as its hash, which no
 * other has, and a term as the address of a copy, of which one term may have several. */
#pragma once
#include "base/map.h"
#include "base/task.h"
#include "codec/sketch/wire.h"

/* No budget holds as many values as would make it estimate. */
enum { EXACT_PRECISION = 40 };

typedef struct ExactValues {
    DistinctSketch numbers;
    StrMap terms;
} ExactValues;

ExactValues *exact_values_create(Arena *arena);
/* The copy must outlive every result that it joins. */
uint64_t exact_values_copy_term(Str term, Arena *arena);
bool exact_values_add(ExactValues *values, const DistinctSketch *collected, bool are_terms,
                      Task *task, Arena *arena, Error *err);
bool exact_values_merge(ExactValues *values, const ExactValues *other, Arena *arena, Error *err);
void exact_values_transfer(Transfer *t, ExactValues *values);

static inline int64_t exact_values_count(const ExactValues *values)
{
    return (int64_t)(values->numbers.count + values->terms.len);
}
