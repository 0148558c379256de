/* What sending hits to another cluster costs, against asking it which are wanted. */
#pragma once
#include "base/compiler.h"

/* As in Remote: each is 0 until it has been measured. */
typedef struct LinkSpeed {
    int64_t round_trip_nanos, bytes_per_second;
} LinkSpeed;

/* How many of its `ranked` hits a cluster sends unasked: those that the link would carry while a
 * second round trip was under way. That is no slower than either fixed mode, whatever share of the
 * page the cluster turns out to have. */
size_t link_lead(LinkSpeed link, size_t ranked, size_t hit_bytes);
/* A frame is read whole, so the hits in it that lose must take little of a round trip. */
size_t link_frame_bytes(LinkSpeed link, size_t most);
