#include "agg/tally.h"
#include <string.h>

enum { LANES = 4, COMPARED_MAX_SPAN = 8 };

SIMD_CLONES void tally_indexes(const uint32_t *indexes, uint32_t count, uint32_t span,
                               uint32_t tally[TALLY_MAX_SPAN])
{
    if (span <= COMPARED_MAX_SPAN) {
        tally[0] = count;
        for (uint32_t index = 1; index < span; index++) {
            uint32_t equal = 0;
            for (uint32_t i = 0; i < count; i++)
                equal += indexes[i] == index;
            tally[index] = equal;
            tally[0] -= equal;
        }
        return;
    }
    /* The padding keeps a counter's lanes from sharing their low address bits. */
    uint32_t lanes[LANES][TALLY_MAX_SPAN + 16];
    for (int lane = 0; lane < LANES; lane++)
        memset(lanes[lane], 0, span * sizeof **lanes);
    size_t i = 0;
    for (; i + LANES <= count; i += LANES) {
        for (size_t lane = 0; lane < LANES; lane++)
            lanes[lane][indexes[i + lane]]++;
    }
    for (; i < count; i++)
        lanes[0][indexes[i]]++;
    for (uint32_t index = 0; index < span; index++)
        tally[index] = lanes[0][index] + lanes[1][index] + lanes[2][index] + lanes[3][index];
}
