#include "node/monitor/traffic.h"
#include "base/memory.h"
#include "base/vec.h"
#include <stdlib.h>

/* Several times as many slots as the route table has pairs of a method and a pattern. */
enum { SLOT_BITS = 12, SLOTS = 1 << SLOT_BITS, FIRST_STATUS = 200, STATUSES = 400 };

static const struct {
    int64_t micros;
    const char *seconds;
} bounds[] = {
    {100, "0.0001"},  {250, "0.00025"}, {500, "0.0005"},  {1000, "0.001"},
    {2500, "0.0025"}, {5000, "0.005"},  {10000, "0.01"},  {25000, "0.025"},
    {50000, "0.05"},  {100000, "0.1"},  {250000, "0.25"}, {500000, "0.5"},
    {1000000, "1"},   {2500000, "2.5"}, {10000000, "10"}, {60000000, "60"},
};

typedef struct RouteTally {
    HttpMethod method;
    const char *route;
    _Atomic int64_t nanos;
    _Atomic int64_t by_time[COUNT_OF(bounds) + 1];
    _Atomic int64_t by_status[STATUSES];
} RouteTally;

/* A hash table by the route's address. A slot is filled once, for good. */
static RouteTally *_Atomic slots[SLOTS];

static RouteTally *fill(RouteTally *_Atomic *slot, HttpMethod method, const char *route)
{
    RouteTally *tally = memory_new(RouteTally), *rival = NULL;
    tally->method = method;
    tally->route = route;
    if (atomic_compare_exchange_strong(slot, &rival, tally))
        return tally;
    free(tally);
    return rival;
}

static RouteTally *tally_of(HttpMethod method, const char *route)
{
    size_t at = ((uintptr_t)route + method) * 0x9E3779B97F4A7C15U >> (64 - SLOT_BITS);
    for (;; at = (at + 1) % SLOTS) {
        RouteTally *tally = atomic_load_explicit(&slots[at], memory_order_acquire);
        if (!tally)
            tally = fill(&slots[at], method, route);
        if (tally->route == route && tally->method == method)
            return tally;
    }
}

void traffic_record(HttpMethod method, const char *route, int status, int64_t nanos)
{
    RouteTally *tally = tally_of(method, route);
    size_t bucket = 0;
    while (bucket < COUNT_OF(bounds) && nanos > bounds[bucket].micros * 1000)
        bucket++;
    int place = MIN(MAX(status - FIRST_STATUS, 0), STATUSES - 1);
    atomic_fetch_add_explicit(&tally->nanos, nanos, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->by_time[bucket], 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&tally->by_status[place], 1, memory_order_relaxed);
}

static void write_tally(JsonWriter *out, const RouteTally *tally, Arena *arena)
{
    json_begin_object(out);
    json_put_object(out, "within_seconds");
    int64_t count = 0;
    for (size_t i = 0; i < COUNT_OF(bounds); i++) {
        count += tally->by_time[i];
        json_put_int(out, bounds[i].seconds, count);
    }
    json_end_object(out);
    json_put_int(out, "count", count + tally->by_time[COUNT_OF(bounds)]);
    json_put_int(out, "time_in_nanos", tally->nanos);
    json_put_object(out, "statuses");
    for (int i = 0; i < STATUSES; i++)
        if (tally->by_status[i])
            json_put_int(out, arena_format(arena, "%d", FIRST_STATUS + i).ptr, tally->by_status[i]);
    json_end_object(out);
    json_end_object(out);
}

typedef struct NamedTally {
    Str name;
    const RouteTally *tally;
} NamedTally;

void traffic_write(JsonWriter *out, Arena *arena)
{
    static const char *const methods[] = {"GET", "HEAD", "POST", "PUT", "DELETE", "OTHER"};
    VEC(NamedTally) used = {0};
    for (size_t at = 0; at < SLOTS; at++) {
        const RouteTally *tally = slots[at];
        if (!tally)
            continue;
        Str name =
            arena_format(arena, "%s %s", methods[__builtin_ctz(tally->method)], tally->route);
        vec_push(arena, &used, (NamedTally){name, tally});
    }
    if (used.len)
        qsort(used.items, used.len, sizeof *used.items, str_compare_indirect);
    json_put_object(out, "requests");
    VEC_FOR_EACH(entry, &used) {
        json_key_str(out, entry->name);
        write_tally(out, entry->tally, arena);
    }
    json_end_object(out);
}
