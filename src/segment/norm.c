#include "segment/norm.h"

/* Lengths below this stand for themselves. The excess of others keeps its top four bits, as a tiny
 * float with three stored bits. */
enum { EXACT_LENGTHS = 24 };

uint8_t norm_encode(uint32_t length)
{
    if (length < EXACT_LENGTHS + 8)
        return (uint8_t)length;
    uint32_t excess = MIN(length, (uint32_t)INT32_MAX) - EXACT_LENGTHS;
    unsigned shift = 28 - (unsigned)__builtin_clz(excess);
    return (uint8_t)(EXACT_LENGTHS + (shift << 3) + (excess >> shift));
}

uint32_t norm_decode(uint8_t norm)
{
    if (norm < EXACT_LENGTHS + 8)
        return norm;
    uint32_t code = (uint32_t)norm - EXACT_LENGTHS;
    return EXACT_LENGTHS + ((8 | (code & 7)) << ((code >> 3) - 1));
}
