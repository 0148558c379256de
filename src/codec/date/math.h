/* Date math: `now` or a date and `||`, then steps such as `+1d`, `-2h` and `/M`. */
#pragma once
#include "codec/date/format.h"

/* Also takes a plain date. Steps work in the reading's zone, and with `round_up` a rounding step
 * gives the last millisecond of its unit. Fails with ERR_PARSE. */
bool date_math_parse(const DateReading *reading, Str text, int64_t now_millis, Instant *instant,
                     Error *err);
