/* Three lines: a pattern, a zone, and a date with any math. Also tried as a decimal pattern. */
#include "codec/date/math.h"
#include "mapping/values/decimal.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, pattern = STR_NONE, zone = STR_NONE;
    str_split_next(&text, '\n', &pattern);
    str_split_next(&text, '\n', &zone);
    Arena *arena = arena_create(NULL);
    Buf out = {0};
    Error err;
    const DateFormat *format = date_format_compile(arena, pattern, &err);
    DateReading reading = {format ? format : &date_format_default, NULL, size % 2};
    time_zone_find(zone, &reading.zone, &err);
    Instant instant;
    if (date_math_parse(&reading, text, 1700000000000, &instant, &err)) {
        date_print(reading.format, reading.zone, instant, &out);
        if (instant.millis < INT64_MAX &&
            time_zone_next_transition(reading.zone, instant.millis) <= instant.millis)
            abort();
    }
    double value;
    if (decimal_check(pattern, &err) && decimal_parse(pattern, text, &value))
        decimal_print(pattern, value, &out);
    buf_free(&out);
    arena_free(arena);
    return 0;
}
