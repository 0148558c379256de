#include "segment/series_id.h"

/* One byte more than an id has makes whole groups of three, and one digit more than it shows. */
enum { GROUPS = 7, DIGITS = 64 };

static const char digits[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789-_";

Str series_id_print(const char *tsid, int64_t time, char out[SERIES_ID_LEN])
{
    uint8_t bytes[GROUPS * 3] = {0};
    uint64_t big_endian = __builtin_bswap64((uint64_t)time);
    memcpy(bytes, tsid, TSID_PREFIX_LEN);
    memcpy(bytes + TSID_PREFIX_LEN, &big_endian, sizeof big_endian);
    char text[GROUPS * 4];
    for (size_t g = 0; g < GROUPS; g++) {
        uint32_t group = (uint32_t)(bytes[3 * g] << 16 | bytes[3 * g + 1] << 8 | bytes[3 * g + 2]);
        for (size_t i = 0; i < 4; i++)
            text[4 * g + i] = digits[group >> (18 - 6 * i) & 63];
    }
    memcpy(out, text, SERIES_ID_LEN);
    return (Str){out, SERIES_ID_LEN};
}

/* Arithmetic in place of branches, which random digits would defeat. */
static inline uint8_t digit_value(uint8_t c)
{
    uint8_t upper = c - 'A', lower = c - 'a', decimal = c - '0';
    uint8_t plus_one =
        (uint8_t)((-(upper < 26) & (upper + 1)) | (-(lower < 26) & (lower + 27)) |
                  (-(decimal < 10) & (decimal + 53)) | (-(c == '-') & 63) | (-(c == '_') & 64));
    return plus_one - 1;
}

bool series_id_parse(Str text, SeriesId *id)
{
    if (text.len != SERIES_ID_LEN)
        return false;
    uint8_t values[32], bytes[GROUPS * 3], seen = 0;
    memset(values, 'A', sizeof values);
    memcpy(values, text.ptr, SERIES_ID_LEN);
    for (size_t i = 0; i < sizeof values; i++)
        seen |= values[i] = digit_value(values[i]);
    for (size_t g = 0; g < GROUPS; g++) {
        const uint8_t *v = values + 4 * g;
        uint32_t group = (uint32_t)(v[0] << 18 | v[1] << 12 | v[2] << 6 | v[3]);
        for (size_t i = 0; i < 3; i++)
            bytes[3 * g + i] = (uint8_t)(group >> (16 - 8 * i));
    }
    uint64_t big_endian;
    memcpy(id->tsid_prefix, bytes, TSID_PREFIX_LEN);
    memcpy(&big_endian, bytes + TSID_PREFIX_LEN, sizeof big_endian);
    id->time = (int64_t)__builtin_bswap64(big_endian);
    return seen < DIGITS && bytes[sizeof bytes - 1] == 0;
}
