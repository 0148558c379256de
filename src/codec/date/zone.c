#include "codec/date/zone.h"
#include "base/memory.h"
#include "codec/date/calendar.h"
#include <glib.h>
#include <pthread.h>

enum { ZONE_NAME_MAX = 64, OFFSET_MAX = 18 * MILLIS_PER_HOUR };

struct TimeZone {
    char *name;
    GTimeZone *rules; /* NULL for a fixed offset. */
    int32_t offset;
};

static pthread_mutex_t cache_lock = PTHREAD_MUTEX_INITIALIZER;
static GHashTable *cache;

static bool read_two_digits(Str text, size_t at, int *value)
{
    if (at + 2 > text.len || !g_ascii_isdigit(text.ptr[at]) || !g_ascii_isdigit(text.ptr[at + 1]))
        return false;
    *value = (text.ptr[at] - '0') * 10 + text.ptr[at + 1] - '0';
    return true;
}

size_t time_zone_read_offset(Str text, int32_t *millis)
{
    int value;
    if (!read_two_digits(text, 1, &value) || (text.ptr[0] != '+' && text.ptr[0] != '-'))
        return 0;
    int32_t total = value * MILLIS_PER_HOUR;
    size_t at = 3, colon = text.len > at && text.ptr[at] == ':';
    for (int32_t unit = MILLIS_PER_MINUTE; unit >= MILLIS_PER_SECOND; unit /= 60) {
        if (!read_two_digits(text, at + colon, &value) || (colon && text.ptr[at] != ':') ||
            value > 59)
            break;
        total += value * unit;
        at += colon + 2;
    }
    *millis = text.ptr[0] == '-' ? -total : total;
    return total <= OFFSET_MAX ? at : 0;
}

/* `Z`, `+1`, `+01:30`, and `UTC`, `GMT` or `UT` alone or before an offset. */
static bool parse_fixed(Str name, int32_t *offset)
{
    *offset = 0;
    if (str_is(name, "Z"))
        return true;
    if (str_starts_with(name, STR("UTC")) || str_starts_with(name, STR("GMT")))
        name = str_skip(name, 3);
    else if (str_starts_with(name, STR("UT")))
        name = str_skip(name, 2);
    if (name.len == 2)
        return time_zone_read_offset((Str){(char[]){name.ptr[0], '0', name.ptr[1]}, 3}, offset) ==
               3;
    return time_zone_read_offset(name, offset) == name.len;
}

/* The name becomes part of a path, so it may not leave the folder or be spelt in two ways. */
static bool is_region_name(Str name)
{
    for (size_t i = 0; i < name.len; i++) {
        char c = name.ptr[i];
        bool opens_part = i == 0 || name.ptr[i - 1] == '/';
        if (opens_part ? !g_ascii_isupper(c) : !(g_ascii_isalnum(c) || (c && strchr("/_+-", c))))
            return false;
    }
    return true;
}

static GTimeZone *load_rules(const char *name)
{
    /* Given a bare name, GLib would also take rules in POSIX notation, such as `ABC5`. */
    char *path = memory_format("/usr/share/zoneinfo/%s", name);
    GTimeZone *rules = g_time_zone_new_identifier(path);
    free(path);
    return rules;
}

static const TimeZone *find_cached(const char *name, bool fixed, int32_t offset)
{
    pthread_mutex_lock(&cache_lock);
    if (!cache)
        cache = g_hash_table_new(g_str_hash, g_str_equal);
    TimeZone *zone = g_hash_table_lookup(cache, name);
    GTimeZone *rules = zone || fixed ? NULL : load_rules(name);
    if (!zone && (fixed || rules)) {
        zone = memory_new(TimeZone);
        *zone = (TimeZone){memory_copy_str(str_from(name)), rules, offset};
        g_hash_table_insert(cache, zone->name, zone);
    }
    pthread_mutex_unlock(&cache_lock);
    return zone;
}

bool time_zone_find(Str name, const TimeZone **zone, Error *err)
{
    char key[ZONE_NAME_MAX];
    int32_t offset;
    *zone = NULL;
    if (name.len && parse_fixed(name, &offset)) {
        if (offset == 0)
            return true;
        int seconds = abs(offset) / MILLIS_PER_SECOND;
        g_snprintf(key, sizeof key, seconds % 60 ? "%c%02d:%02d:%02d" : "%c%02d:%02d",
                   offset < 0 ? '-' : '+', seconds / 3600, seconds / 60 % 60, seconds % 60);
        *zone = find_cached(key, true, offset);
    } else if (name.len && name.len < sizeof key && is_region_name(name)) {
        g_snprintf(key, sizeof key, "%.*s", STR_ARG(name));
        *zone = find_cached(key, false, 0);
    }
    return *zone ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown time-zone ID: %.*s", STR_ARG(name));
}

const char *time_zone_name(const TimeZone *zone)
{
    return zone ? zone->name : "Z";
}

static int interval_at(const TimeZone *zone, int64_t utc_seconds)
{
    return g_time_zone_find_interval(zone->rules, G_TIME_TYPE_UNIVERSAL, utc_seconds);
}

const char *time_zone_abbreviation(const TimeZone *zone, int64_t utc_millis)
{
    if (!zone || !zone->rules)
        return time_zone_name(zone);
    return g_time_zone_get_abbreviation(
        zone->rules, interval_at(zone, floor_divide(utc_millis, MILLIS_PER_SECOND)));
}

int64_t time_zone_offset(const TimeZone *zone, int64_t utc_millis)
{
    if (!zone || !zone->rules)
        return zone ? zone->offset : 0;
    int interval = interval_at(zone, floor_divide(utc_millis, MILLIS_PER_SECOND));
    return (int64_t)g_time_zone_get_offset(zone->rules, interval) * MILLIS_PER_SECOND;
}

int64_t time_zone_to_utc(const TimeZone *zone, int64_t local_millis)
{
    /* No zone changes its offset twice in two days. */
    int64_t before = time_zone_offset(zone, calendar_add(local_millis, UNIT_DAY, -1));
    int64_t early = saturate_int64((__int128)local_millis - before);
    int64_t after = time_zone_offset(zone, early);
    if (after == before)
        return early;
    int64_t late = saturate_int64((__int128)local_millis - after);
    return time_zone_offset(zone, late) == after ? late : early;
}

/* The first second after `second` that lies in a later interval, or INT64_MAX. */
static int64_t interval_end(const TimeZone *zone, int64_t second)
{
    int interval = interval_at(zone, second);
    int64_t low = second, step = 1 << 24;
    while (interval_at(zone, low + step) == interval) {
        if (low > INT64_MAX / MILLIS_PER_SECOND)
            return INT64_MAX;
        low += step;
        step *= 4;
    }
    while ((step /= 2) > 0)
        if (interval_at(zone, low + step) == interval)
            low += step;
    return low + 1;
}

int64_t time_zone_next_transition(const TimeZone *zone, int64_t utc_millis)
{
    if (!zone || !zone->rules)
        return INT64_MAX;
    int64_t offset = time_zone_offset(zone, utc_millis);
    int64_t second = floor_divide(utc_millis, MILLIS_PER_SECOND);
    while ((second = interval_end(zone, second)) != INT64_MAX)
        if (time_zone_offset(zone, second * MILLIS_PER_SECOND) != offset)
            return second * MILLIS_PER_SECOND;
    return INT64_MAX;
}
