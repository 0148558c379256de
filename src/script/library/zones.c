/* ZoneId and ZoneOffset. */
#include "script/library/time.h"
#include <stdio.h>
#include <stdlib.h>

ScriptValue time_zone_value(ScriptRun *run, const TimeZone *zone)
{
    size_t at = 0;
    while (zone && at < run->zones.len && run->zones.items[at] != zone)
        at++;
    run->steps += at;
    if (at == UINT16_MAX)
        return run_halt(run, "a script may use at most [%d] time zones", UINT16_MAX);
    if (zone && at == run->zones.len)
        vec_push(run->home, &run->zones, zone);
    return (ScriptValue){.type = SCRIPT_ZONE, .zone = zone ? (uint16_t)(at + 1) : 0};
}

const TimeZone *time_zone_of(const ScriptRun *run, ScriptValue value)
{
    return value.zone ? run->zones.items[value.zone - 1] : NULL;
}

static ScriptValue find_zone(ScriptRun *run, Str name)
{
    const TimeZone *zone;
    Error err;
    return time_zone_find(name, &zone, &err) ? time_zone_value(run, zone)
                                             : run_throw_error(run, "DateTime", &err);
}

ScriptValue time_zone_of_offset(ScriptRun *run, int64_t millis)
{
    long long seconds = llabs(millis / MILLIS_PER_SECOND);
    char name[48];
    int len = snprintf(name, sizeof name, "%c%02lld:%02lld:%02lld", millis < 0 ? '-' : '+',
                       seconds / 3600, seconds / 60 % 60, seconds % 60);
    return seconds ? find_zone(run, (Str){name, (size_t)len - (seconds % 60 ? 0 : 3)})
                   : SIGNAL(SCRIPT_ZONE);
}

static ScriptValue get_zone(const Call *call)
{
    if (call->variant)
        return time_zone_of_offset(call->run,
                                   time_local(call->run, call->self) - call->self.integer);
    return (ScriptValue){.type = SCRIPT_ZONE, .zone = call->self.zone};
}

static ScriptValue zone_named(const Call *call)
{
    return call->count ? find_zone(call->run, script_str(call->args[0])) : SIGNAL(SCRIPT_ZONE);
}

static ScriptValue zone_of_hours(const Call *call)
{
    return time_zone_of_offset(call->run, call->args[0].integer * MILLIS_PER_HOUR);
}

static ScriptValue offset_seconds(const Call *call)
{
    return script_int((int32_t)(time_local(call->run, call->self) / MILLIS_PER_SECOND));
}

const Method zone_methods[] = {
    METHOD("getZone, getOffset", ON(DATE), "", get_zone),
    STATIC("ZoneId ZoneOffset", "of", "s", zone_named, .result = PURE),
    STATIC("ZoneId", "systemDefault", "", zone_named, .result = PURE),
    STATIC("ZoneOffset", "UTC", NULL, zone_named, .result = PURE),
    STATIC("ZoneOffset", "ofHours", "i", zone_of_hours, .result = PURE),
    METHOD("getTotalSeconds", ON(ZONE), "", offset_seconds),
    {0},
};
