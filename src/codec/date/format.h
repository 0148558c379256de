/* Date formats: Elasticsearch's named ones and java.time patterns, joined by `||`. Any of the
 * alternatives parses, and the first prints. A format is constant and shared between threads. */
#pragma once
#include "base/arena.h"
#include "base/buf.h"
#include "base/clock.h"
#include "codec/date/zone.h"

typedef struct DateFormat DateFormat;

typedef struct Instant {
    int64_t millis; /* Since 1970, rounded down. */
    int32_t nanos;  /* Within that millisecond. */
} Instant;

static inline __int128 instant_nanos(Instant instant)
{
    return (__int128)instant.millis * NANOS_PER_MILLI + instant.nanos;
}

/* The defaults of `date` and `date_nanos`, and `epoch_millis` alone. */
extern const DateFormat date_format_default, date_format_default_nanos, date_format_epoch_millis;

/* The result lives in `arena`. NULL on failure. */
const DateFormat *date_format_compile(Arena *arena, Str pattern, Error *err);
/* With the names and weeks of a locale such as `fr` or `de_DE`, which may be empty. */
const DateFormat *date_format_localize(Arena *arena, const DateFormat *format, Str locale,
                                       Error *err);
Str date_format_pattern(const DateFormat *format);

typedef struct DateReading {
    const DateFormat *format;
    const TimeZone *zone; /* For text that names none. */
    /* Missing parts of the time of day take their highest value. Month and day never do. */
    bool round_up;
} DateReading;

bool date_parse(const DateReading *reading, Str text, Instant *instant, Error *err);
/* The same, without the cost of a message. */
bool date_try_parse(const DateReading *reading, Str text, Instant *instant);

/* The zone or offset that a text names. */
typedef struct NamedZone {
    bool present;
    const TimeZone *zone; /* NULL if it gives only an offset. */
    int32_t offset;
} NamedZone;

/* The same. `named` may be NULL. */
bool date_try_parse_zoned(const DateReading *reading, Str text, Instant *instant, NamedZone *named);
/* Whether an integer, written out, could only be read as epoch milliseconds. */
bool date_format_reads_as_millis(const DateFormat *format, int64_t number);

void date_print(const DateFormat *format, const TimeZone *zone, Instant instant, Buf *out);
