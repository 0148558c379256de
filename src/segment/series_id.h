/* What names a series, and a point of it.
 *
 *   _tsid = u32 routing hash (little-endian), 16 bytes of a hash of all dimensions
 *   _id   = unpadded URL-safe base64 of: the first 12 bytes of _tsid, i64 time (big-endian)
 *
 * The time is the key of SERIES_TIME_FIELD's column. */
#pragma once
#include "base/str.h"

#define SERIES_TIME_FIELD "@timestamp"

enum { TSID_LEN = 20, TSID_PREFIX_LEN = 12, SERIES_ID_LEN = 27 };

typedef struct SeriesId {
    char tsid_prefix[TSID_PREFIX_LEN];
    int64_t time;
} SeriesId;

/* `tsid` has at least TSID_PREFIX_LEN bytes. The result is `out`, which is not terminated. */
Str series_id_print(const char *tsid, int64_t time, char out[SERIES_ID_LEN]);
/* False for any text that series_id_print does not give. */
bool series_id_parse(Str text, SeriesId *id);

/* Of a `_tsid`, or of a SeriesId's prefix. */
static inline uint32_t tsid_routing_hash(const char *tsid)
{
    uint32_t hash;
    memcpy(&hash, tsid, sizeof hash);
    return hash;
}
