#include "node/search/federation/link_cost.h"
#include <math.h>

enum {
    /* Hopeful, so that a large reply is tried, and measures the link. */
    UNMEASURED_BYTES_PER_SECOND = 125 * 1000 * 1000,
    FETCH_NANOS = 2 * 1000,
    SECOND_CALL_NANOS = 200 * 1000, /* Beside the link's own delay. */
    /* A lead that outlasts the round trip delays the winners, and the link's speed is a guess. */
    LEAD_PERCENT = 80,
    LEAST_FRAME_BYTES = 16 << 10,
};

static double bytes_per_nano(LinkSpeed link)
{
    return (double)(link.bytes_per_second ? link.bytes_per_second : UNMEASURED_BYTES_PER_SECOND) /
           1e9;
}

static double trip_nanos(LinkSpeed link)
{
    return (double)link.round_trip_nanos + SECOND_CALL_NANOS;
}

size_t link_lead(LinkSpeed link, size_t ranked, size_t hit_bytes)
{
    double fitting = trip_nanos(link) / (FETCH_NANOS + (double)hit_bytes / bytes_per_nano(link));
    return (double)ranked <= fitting ? ranked : (size_t)(fitting * LEAD_PERCENT / 100);
}

size_t link_frame_bytes(LinkSpeed link, size_t most)
{
    double bytes = fmax(bytes_per_nano(link) * trip_nanos(link) / 8, LEAST_FRAME_BYTES);
    return (size_t)fmin(bytes, (double)most);
}
