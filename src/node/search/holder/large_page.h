/* Writes the hits of a long or heavy page in rank order, but fetches them a window at a time in the
 * order of their documents, on as many cores as are idle. So neighbours share a decoded block. */
#pragma once
#include "node/search/holder/holder.h"

enum { LARGE_PAGE_HITS = 128 };

typedef struct LargePage LargePage;

/* What writing a page's first hit took. */
typedef struct HitSample {
    size_t bytes;
    int64_t nanos;
} HitSample;

/* Whether the hits after that one are worth another core. */
bool large_page_pays(const Holder *holder, HitSample first);
/* For the picks of a holder that has no groups. `shards` are its own, bound. With `first`, the page
 * goes on after that hit. */
LargePage *large_page_create(const Holder *holder, const SearchShard *shards,
                             const HitSample *first);
/* Adds the members of the next hit to an open object. */
bool large_page_write(LargePage *page, JsonWriter *out, Error *err);
