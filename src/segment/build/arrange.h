/* New numbers for the documents of a sorted segment, and for nested documents under them. */
#pragma once
#include "segment/build/field_buffer.h"

/* Both arrays are on the heap, and NULL if no document moves. */
typedef struct Arrangement {
    uint32_t doc_count;
    uint32_t *new_docs; /* By old number. */
    uint32_t *old_docs; /* By new number. */
} Arrangement;

/* `fields` has a buffer, or NULL, for each key. */
Arrangement arrange_by_order(SegmentOrder order, const FieldBuffer *const *fields,
                             uint32_t doc_count);
/* Children follow their parents. Fills in `starts`, which is zeroed and has one more than the
 * parents, with each one's first child by the new numbers. `parents` is by the old ones. */
Arrangement arrange_children(const Arrangement *above, const uint32_t *parents, uint32_t doc_count,
                             uint32_t *starts);
/* Points go by run, then newest first. `series_of` has each one's series, by the old numbers of
 * `runs`. Fills in `starts`, which is zeroed and has one more than the runs, and `times`. */
Arrangement arrange_points(const Arrangement *runs, const uint32_t *series_of,
                           const int64_t *time_of, uint32_t doc_count, uint32_t *starts,
                           KeyRange *times);
void arrangement_free(Arrangement *arrangement);

/* Turns counts, which stand one place late, into starts. */
static inline void sum_counts(uint32_t *starts, uint32_t count)
{
    for (uint32_t i = 0; i < count; i++)
        starts[i + 1] += starts[i];
}
