/* The hits of a search's page, pulled from their holders in the order of their ranks. */
#pragma once
#include "node/search/fan_out.h"

typedef struct Winners Winners;

/* Asks peers for theirs, and returns once the start of the reply no longer depends on any. */
Winners *winners_open(FanOut *fan_out, HitList ranked, Error *err);
/* The next hit as an object. With groups, each call writes one inner hit at the most. */
bool winners_write(void *winners, JsonWriter *out, bool *is_whole, Error *err);
/* The next hit as it is stored. */
bool winners_read(Winners *winners, StoredHit *stored, Error *err);
