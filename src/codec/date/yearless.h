/* Times as logs write them, which may leave out the year. */
#pragma once
#include "codec/date/format.h"

/* As date_try_parse, but a text that gives no year is in the present one, not in 1970. */
bool date_try_parse_this_year(const DateReading *reading, Str text, Instant *instant);
