/* The range types. A document's first range has its lower end in the field's own column and its
 * upper end in a hidden one, so both can be scanned. Columns sort a document's values, which would
 * part the ends of further ranges: each of those is one term, the lower end and then the upper. */
#pragma once
#include "mapping/field.h"

enum { INTERVAL_UPPER_PART, INTERVAL_FURTHER_PART, INTERVAL_END_MAX = 16 };

/* Both ends are included. Each is an address, or a key as key_to_term writes it. */
typedef struct Interval {
    size_t width;
    char ends[2 * INTERVAL_END_MAX];
} Interval;

static inline Str interval_lower(const Interval *interval)
{
    return (Str){interval->ends, interval->width};
}

static inline Str interval_upper(const Interval *interval)
{
    return (Str){interval->ends + interval->width, interval->width};
}

static inline bool interval_is_empty(const Interval *interval)
{
    return str_compare(interval_lower(interval), interval_upper(interval)) > 0;
}

bool field_holds_intervals(const Field *field);
/* The bounds of a query. */
bool field_interval(const Field *field, const RangeSpec *spec, Arena *arena, Interval *interval,
                    Error *err);
