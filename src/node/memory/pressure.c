#include "node/memory/pressure.h"
#include <inttypes.h>

typedef struct Hold {
    _Atomic int64_t *current;
    int64_t bytes;
} Hold;

static const struct {
    const char *name, *bytes, *rejections;
} stages[] = {
    [PRESSURE_COORDINATING] = {"coordinating", "coordinating_in_bytes", "coordinating_rejections"},
    [PRESSURE_PRIMARY] = {"primary", "primary_in_bytes", "primary_rejections"},
    [PRESSURE_REPLICA] = {"replica", "replica_in_bytes", "replica_rejections"},
};

static void release(void *subject)
{
    const Hold *hold = subject;
    *hold->current -= hold->bytes;
}

/* `current` has the bytes already. */
static void keep(IndexingPressure *pressure, PressureStage stage, int64_t bytes, Arena *holder)
{
    Hold hold = {&pressure->current[stage], bytes};
    pressure->total[stage] += bytes;
    arena_defer(holder, release, arena_copy(holder, &hold, sizeof hold));
}

void pressure_count(IndexingPressure *pressure, PressureStage stage, size_t bytes, Arena *holder)
{
    pressure->current[stage] += (int64_t)bytes;
    keep(pressure, stage, (int64_t)bytes, holder);
}

bool pressure_admit(IndexingPressure *pressure, PressureStage stage, size_t bytes, Arena *holder,
                    Error *err)
{
    int64_t own = (int64_t)bytes, limit = pressure->limit;
    int64_t admitted = atomic_fetch_add(&pressure->current[PRESSURE_ADMITTED], own);
    int64_t replica = pressure->current[PRESSURE_REPLICA];
    if (admitted + replica + own <= limit) {
        keep(pressure, PRESSURE_ADMITTED, own, holder);
        if (stage == PRESSURE_COORDINATING)
            pressure_count(pressure, stage, bytes, holder);
        return true;
    }
    pressure->current[PRESSURE_ADMITTED] -= own;
    pressure->rejections[stage]++;
    return error_set(
        err, ERR_REJECTED,
        "rejected execution of %s operation [coordinating_and_primary_bytes=%" PRId64
        ", replica_bytes=%" PRId64 ", all_bytes=%" PRId64 ", %s_operation_bytes=%" PRId64
        ", max_%s_bytes=%" PRId64 "]. %s, or raise [indexing_pressure.memory.limit]",
        stages[stage].name, admitted, replica, admitted + replica, stages[stage].name, own,
        stages[stage].name, limit, own > limit ? "Send smaller bulks" : "Try again later");
}

static void put_bytes(JsonWriter *out, const _Atomic int64_t *bytes)
{
    int64_t admitted = bytes[PRESSURE_ADMITTED];
    json_put_int(out, "combined_coordinating_and_primary_in_bytes", admitted);
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++)
        json_put_int(out, stages[stage].bytes, bytes[stage]);
    json_put_int(out, "all_in_bytes", admitted + bytes[PRESSURE_REPLICA]);
}

void pressure_write_stats(const IndexingPressure *pressure, JsonWriter *out)
{
    json_put_object(out, "indexing_pressure");
    json_put_object(out, "memory");
    json_put_object(out, "current");
    put_bytes(out, pressure->current);
    json_end_object(out);
    json_put_object(out, "total");
    put_bytes(out, pressure->total);
    for (size_t stage = 0; stage < COUNT_OF(stages); stage++)
        json_put_int(out, stages[stage].rejections, pressure->rejections[stage]);
    json_end_object(out);
    json_put_int(out, "limit_in_bytes", pressure->limit);
    json_end_object(out);
    json_end_object(out);
}
