#include "node/search/pins.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "base/units.h"
#include "node/node.h"
#include <inttypes.h>

enum { NANOS_PER_SECOND = 1000000000, POINTS_IN_TIME_MAX = 10000 };

struct Pins {
    pthread_mutex_t lock;
    pthread_cond_t expiry_changed, unclaimed;
    int64_t next_expiry_nanos;
    VEC(Pin *) open;
    bool stopping;
    pthread_t reaper;
};

static void pin_release(void *subject)
{
    Pin *pin = subject;
    if (atomic_fetch_sub(&pin->references, 1) == 1)
        arena_free(pin->arena);
}

/* Closes the pins that `chosen` picks. Returns the number of their shards, but at least one each.
 */
static size_t close_where(Pins *pins, bool (*chosen)(const Pin *, const void *),
                          const void *context)
{
    VEC(Pin *) closed = {0};
    size_t kept = 0, shards = 0;
    pthread_mutex_lock(&pins->lock);
    VEC_FOR_EACH(pin, &pins->open) {
        if (chosen(*pin, context))
            vec_push(NULL, &closed, *pin);
        else
            pins->open.items[kept++] = *pin;
    }
    pins->open.len = kept;
    pthread_mutex_unlock(&pins->lock);
    VEC_FOR_EACH(pin, &closed) {
        shards += MAX((*pin)->snapshot.len, (size_t)1);
        pin_release(*pin);
    }
    free(closed.items);
    return shards;
}

static bool has_expired(const Pin *pin, const void *now_nanos)
{
    return !pin->claimed && pin->expiry_nanos <= *(const int64_t *)now_nanos;
}

static bool is_named(const Pin *pin, const void *context)
{
    const Pin *name = context;
    return !name ||
           (pin->kind == name->kind && (str_equals(name->id, pin->id) || str_is(name->id, "_all")));
}

static bool reads_index(const Pin *pin, const void *uuid)
{
    VEC_FOR_EACH(shard, &pin->snapshot) {
        if (str_equals(shard->meta->uuid, *(const Str *)uuid))
            return true;
    }
    return false;
}

static void *reap(void *subject)
{
    Pins *pins = subject;
    for (bool stopping = false; !stopping;) {
        int64_t now = clock_nanos();
        close_where(pins, has_expired, &now);
        pthread_mutex_lock(&pins->lock);
        int64_t next = INT64_MAX;
        VEC_FOR_EACH(pin, &pins->open)
            next = (*pin)->claimed ? next : MIN(next, (*pin)->expiry_nanos);
        pins->next_expiry_nanos = next;
        struct timespec until = {next / NANOS_PER_SECOND, next % NANOS_PER_SECOND};
        if (!pins->stopping)
            pthread_cond_timedwait(&pins->expiry_changed, &pins->lock, &until);
        stopping = pins->stopping;
        pthread_mutex_unlock(&pins->lock);
    }
    return NULL;
}

Pins *pins_start(void)
{
    Pins *pins = memory_new(Pins);
    pthread_condattr_t monotonic;
    pthread_condattr_init(&monotonic);
    pthread_condattr_setclock(&monotonic, CLOCK_MONOTONIC);
    pthread_mutex_init(&pins->lock, NULL);
    pthread_cond_init(&pins->expiry_changed, &monotonic);
    pthread_cond_init(&pins->unclaimed, NULL);
    pthread_condattr_destroy(&monotonic);
    if (pthread_create(&pins->reaper, NULL, reap, pins) != 0)
        abort();
    return pins;
}

void pins_stop(Pins *pins)
{
    pthread_mutex_lock(&pins->lock);
    pins->stopping = true;
    pthread_cond_signal(&pins->expiry_changed);
    pthread_mutex_unlock(&pins->lock);
    pthread_join(pins->reaper, NULL);
    close_where(pins, is_named, NULL);
    pthread_cond_destroy(&pins->expiry_changed);
    pthread_cond_destroy(&pins->unclaimed);
    pthread_mutex_destroy(&pins->lock);
    free(pins->open.items);
    free(pins);
}

static bool check_id(PinKind kind, Str id, Error *err)
{
    return id.len == UUID_LEN || error_set(err, ERR_ILLEGAL_ARGUMENT, "Cannot parse %s id",
                                           kind == PIN_SCROLL ? "scroll" : "point in time");
}

bool pins_close(Pins *pins, PinKind kind, Str id, size_t *freed, Error *err)
{
    if (!str_is(id, "_all") && !check_id(kind, id, err))
        return false;
    *freed += close_where(pins, is_named, &(Pin){.kind = kind, .id = id});
    return true;
}

void pins_drop_index(Pins *pins, Str uuid)
{
    close_where(pins, reads_index, &uuid);
}

bool pin_check_keep_alive(Node *node, int64_t millis, Error *err)
{
    int64_t limit =
        MIN(node_setting_int(node, &setting_max_keep_alive), INT64_MAX / NANOS_PER_MILLI / 2);
    return millis <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Keep alive for request (%s) is too large. It must be less than (%s). This "
                     "limit can be set by changing the [%s] cluster level setting.",
                     units_format_millis(millis).text, units_format_millis(limit).text,
                     setting_max_keep_alive.name);
}

Pin *pin_create(Node *node, PinKind kind, Arena *arena)
{
    Arena *own = arena_create(&node->request_budget);
    Pin *pin = arena_new(own, Pin);
    char *id = arena_alloc(own, UUID_LEN + 1);
    random_uuid(id);
    *pin =
        (Pin){.kind = kind, .arena = own, .id = {id, UUID_LEN}, .references = 1, .claimed = true};
    arena_defer(arena, pin_release, pin);
    return pin;
}

bool pin_open(Node *node, Pin *pin, Error *err)
{
    Pins *pins = node->pins;
    int64_t count = 0, limit = pin->kind == PIN_SCROLL
                                   ? node_setting_int(node, &setting_max_scrolls)
                                   : POINTS_IN_TIME_MAX;
    pthread_mutex_lock(&pins->lock);
    VEC_FOR_EACH(other, &pins->open)
        count += (*other)->kind == pin->kind;
    if (count < limit) {
        atomic_fetch_add(&pin->references, 1);
        vec_push(NULL, &pins->open, pin);
    }
    pthread_mutex_unlock(&pins->lock);
    if (count < limit)
        return true;
    if (pin->kind != PIN_SCROLL)
        return error_set(err, ERR_REJECTED, "at most [%" PRId64 "] points in time may be open",
                         limit);
    return error_set(
        err, ERR_REJECTED,
        "Trying to create too many scroll contexts. Must be less than or equal to: [%" PRId64
        "]. This limit can be set by changing the [%s] setting.",
        limit, setting_max_scrolls.name);
}

Pin *pin_claim(Node *node, PinKind kind, Str id, Arena *arena, Error *err)
{
    if (!check_id(kind, id, err))
        return NULL;
    Pins *pins = node->pins;
    Pin *found = NULL;
    bool held = cpu_pause();
    pthread_mutex_lock(&pins->lock);
    VEC_FOR_EACH(pin, &pins->open)
        found = (*pin)->kind == kind && str_equals(id, (*pin)->id) ? *pin : found;
    if (found) {
        atomic_fetch_add(&found->references, 1);
        arena_defer(arena, pin_release, found);
        while (found->claimed)
            pthread_cond_wait(&pins->unclaimed, &pins->lock);
        found->claimed = true;
    }
    pthread_mutex_unlock(&pins->lock);
    cpu_resume(held);
    if (!found)
        error_set(err, ERR_CONTEXT_MISSING, "No search context found for id [%.*s]", STR_ARG(id));
    return found;
}

void pin_unclaim(Node *node, Pin *pin, int64_t keep_alive_millis)
{
    Pins *pins = node->pins;
    if (keep_alive_millis < 0)
        close_where(pins, is_named, pin);
    pthread_mutex_lock(&pins->lock);
    pin->claimed = false;
    pin->keep_alive_millis = MAX(pin->keep_alive_millis, keep_alive_millis);
    pin->expiry_nanos = clock_nanos() + pin->keep_alive_millis * NANOS_PER_MILLI;
    if (pin->expiry_nanos < pins->next_expiry_nanos)
        pthread_cond_signal(&pins->expiry_changed);
    pthread_cond_broadcast(&pins->unclaimed);
    pthread_mutex_unlock(&pins->lock);
}
