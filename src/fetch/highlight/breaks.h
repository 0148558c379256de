/* The boundaries of words or sentences in one value of a text, found only as far as they are asked
 * for. Offsets are units of the whole text, and both ends of the value are boundaries. */
#pragma once
#include "fetch/highlight/spec.h"
#include "fetch/highlight/text.h"

typedef struct Breaks {
    const HighlightText *text;
    Span value;
    BoundaryKind kind; /* Words or sentences. */
    Arena *arena;

    /* Private. */
    Str bytes;
    uint32_t base;
    VEC(uint32_t) found; /* From the value's start, in its bytes. */
} Breaks;

Breaks breaks_of(const HighlightText *text, Span value, BoundaryKind kind, Arena *arena);
/* The nearest boundary that is strictly before, or after, `unit`; else the value's start, or end.
 */
uint32_t break_before(Breaks *breaks, int64_t unit);
uint32_t break_after(Breaks *breaks, int64_t unit);
