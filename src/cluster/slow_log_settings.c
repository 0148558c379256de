#include "cluster/slow_log_settings.h"
#include "base/clock.h"

#define QUERY "index.search.slowlog.threshold.query."
#define FETCH "index.search.slowlog.threshold.fetch."
#define INDEX "index.indexing.slowlog.threshold.index."
#define THRESHOLD(setting_name)                                                      \
    {                                                                                \
        .name = (setting_name), .type = SETTING_MILLIS, .fallback = "-1", .min = -1, \
        .flags = SETTING_DYNAMIC                                                     \
    }
#define THRESHOLDS(prefix)                                                             \
    {                                                                                  \
        THRESHOLD(prefix "warn"), THRESHOLD(prefix "info"), THRESHOLD(prefix "debug"), \
            THRESHOLD(prefix "trace")                                                  \
    }
#define SWITCH(setting_name, standard)                                        \
    {                                                                         \
        .name = (setting_name), .type = SETTING_BOOL, .fallback = (standard), \
        .flags = SETTING_DYNAMIC                                              \
    }

const Setting setting_slow_thresholds[SLOW_PHASE_COUNT][SLOW_LEVEL_COUNT] = {
    THRESHOLDS(QUERY), THRESHOLDS(FETCH), THRESHOLDS(INDEX)};
const Setting setting_slow_source = {
    .name = "index.indexing.slowlog.source", .fallback = "1000", .flags = SETTING_DYNAMIC};
const Setting setting_slow_reformat = SWITCH("index.indexing.slowlog.reformat", "true");
const Setting setting_slow_search_user = SWITCH("index.search.slowlog.include.user", "false");
const Setting setting_slow_index_user = SWITCH("index.indexing.slowlog.include.user", "false");

bool slow_log_is_on(const Settings *settings, SlowPhase phase)
{
    static const Str prefixes[] = {STR_INIT(QUERY), STR_INIT(FETCH), STR_INIT(INDEX)};
    Str prefix = prefixes[phase];
    for (size_t at = str_lower_bound(settings->items, settings->len, sizeof(SettingEntry), prefix);
         at < settings->len && str_starts_with(settings->items[at].name, prefix); at++)
        if (!str_is(settings->items[at].value, "-1"))
            return true;
    return false;
}

SlowLevel slow_log_level(const Settings *settings, SlowPhase phase, int64_t nanos)
{
    SlowLevel level = slow_log_is_on(settings, phase) ? SLOW_WARN : SLOW_LEVEL_COUNT;
    for (; level < SLOW_LEVEL_COUNT; level++) {
        int64_t threshold = setting_int(&setting_slow_thresholds[phase][level], settings);
        if (threshold >= 0 && nanos / NANOS_PER_MILLI >= threshold)
            break;
    }
    return level;
}

bool slow_log_source_chars(const Settings *settings, int64_t *chars, Error *err)
{
    Str text = setting_str(&setting_slow_source, settings);
    *chars = str_is(text, "true") ? SLOW_SOURCE_MAX : 0;
    if (!str_is(text, "true") && !str_is(text, "false") &&
        !(str_to_int64(text, chars) && *chars >= 0))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Failed to parse value [%.*s] for setting [%s] as [true], [false] or a "
                         "number of characters",
                         STR_ARG(text), setting_slow_source.name);
    *chars = MIN(*chars, (int64_t)SLOW_SOURCE_MAX);
    return true;
}
