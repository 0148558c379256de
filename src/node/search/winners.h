/* The hits of a search's page, pulled from their holders in the order of their ranks. */
#pragma once
#include "node/search/fan_out.h"

typedef struct Winners Winners;

/* Asks peers for theirs, and returns once the start of the reply no longer depends on any. */
Winners *winners_open(FanOut *fan_out, HitList ranked, Error *err);
/* Each gives the next hit: as an object with its groups, or as it is stored. */
bool winners_write(void *winners, JsonWriter *out, Error *err);
bool winners_read(Winners *winners, StoredHit *stored, Error *err);
