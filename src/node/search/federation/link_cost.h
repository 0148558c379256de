/* What sending hits to another cluster costs, against asking it which are wanted. */
#pragma once
#include "base/compiler.h"

/* As in Remote: each is 0 until it has been measured. */
typedef struct LinkSpeed {
    int64_t round_trip_nanos, bytes_per_second;
} LinkSpeed;

/* One cluster's part of a page. */
typedef struct PageShare {
    size_t ranked; /* Its hits. */
    size_t hit_bytes;
    size_t from, size; /* Of the whole search, */
    size_t clusters;   /* which these are taken to fill evenly. */
} PageShare;

/* Whether sending all its hits unasked brings the page sooner than a second round trip would. */
bool link_prefers_one_trip(LinkSpeed link, PageShare share);
/* A frame is read whole, so the hits in it that lose must take little of a round trip. */
size_t link_frame_bytes(LinkSpeed link, size_t most);
