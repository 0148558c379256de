#include "node/search/federation/link_cost.h"
#include <math.h>

enum {
    /* Hopeful, so that a large reply is tried, and measures the link. */
    UNMEASURED_BYTES_PER_SECOND = 125 * 1000 * 1000,
    FETCH_NANOS = 2 * 1000,
    SECOND_CALL_NANOS = 200 * 1000, /* Beside the link's own delay. */
    /* The reader hangs up after its last winner. What is queued by then delays the next reply. */
    LONGEST_TAIL_NANOS = 25 * 1000 * 1000,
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

bool link_prefers_one_trip(LinkSpeed link, PageShare share)
{
    double hit_nanos = FETCH_NANOS + (double)share.hit_bytes / bytes_per_nano(link);
    size_t before = MIN(share.ranked, share.from / share.clusters);
    size_t after = share.ranked - MIN(share.ranked, (share.from + share.size) / share.clusters);
    return (double)before * hit_nanos + fmin((double)after * hit_nanos, LONGEST_TAIL_NANOS) <=
           trip_nanos(link);
}

size_t link_frame_bytes(LinkSpeed link, size_t most)
{
    double bytes = fmax(bytes_per_nano(link) * trip_nanos(link) / 8, LEAST_FRAME_BYTES);
    return (size_t)fmin(bytes, (double)most);
}
