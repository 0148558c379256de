/* Reads a field as a time, by the options that `date` and `date_index_name` share. */
#pragma once
#include "codec/date/format.h"
#include "ingest/field.h"

typedef struct TimeFormat TimeFormat;

typedef struct DateReader {
    Str field;
    TextTemplate zone_name, locale;
    const TimeZone *zone; /* Unless its name has a tag. */
    TimeFormat *formats;  /* Localized, unless the locale has a tag. */
    size_t count;
} DateReader;

typedef struct ZonedTime {
    Instant instant;
    const TimeZone *zone; /* The processor's, not the text's. */
} ZonedTime;

/* Reads `field`, `timezone` and `locale`. The first of `formats` that fits a text reads it. */
bool date_reader_compile(DateReader *reader, const Json *options, StrList formats, Arena *arena,
                         Error *err);
bool date_reader_read(const DateReader *reader, IngestRun *run, ZonedTime *time, Error *err);
