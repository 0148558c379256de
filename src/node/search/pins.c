#include "node/search/pins.h"
#include "base/breaker.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/hash.h"
#include "base/memory.h"
#include "base/units.h"
#include "base/wait.h"
#include "node/node.h"
#include "search/look_ahead.h"
#include "security/warrant.h"
#include <inttypes.h>

enum { NANOS_PER_SECOND = 1000000000, OTHER_PINS_MAX = 10000, SHELVES = 512 };

typedef VEC(Pin *) PinList;

struct Pins {
    pthread_mutex_t lock;
    pthread_cond_t expiry_changed, unclaimed;
    int64_t next_expiry_nanos;
    PinList shelves[SHELVES]; /* The open ones, by the hash of their id. */
    int64_t counts[PIN_KIND_COUNT];
    bool stopping;
    pthread_t reaper;
};

static void pin_release(void *subject)
{
    Pin *pin = subject;
    if (atomic_fetch_sub(&pin->references, 1) == 1)
        arena_free(pin->arena);
}

static PinList *shelf_of(Pins *pins, Str id)
{
    return &pins->shelves[hash_bytes(id.ptr, id.len, hash_table_seed()) % SHELVES];
}

typedef bool PinChoice(const Pin *pin, const void *context);

/* Closes the pins that `chosen` picks from `count` shelves. Returns the number of their shards, but
 * at least one each. */
static size_t close_on(Pins *pins, PinList *shelves, size_t count, PinChoice *chosen,
                       const void *context)
{
    PinList closed = {0};
    size_t shards = 0;
    pthread_mutex_lock(&pins->lock);
    for (PinList *shelf = shelves; shelf < shelves + count; shelf++) {
        size_t kept = 0;
        VEC_FOR_EACH(pin, shelf) {
            if (chosen(*pin, context))
                vec_push(NULL, &closed, *pin);
            else
                shelf->items[kept++] = *pin;
        }
        shelf->len = kept;
    }
    VEC_FOR_EACH(pin, &closed)
        pins->counts[(*pin)->kind]--;
    pthread_mutex_unlock(&pins->lock);
    VEC_FOR_EACH(pin, &closed) {
        shards += MAX((*pin)->snapshot.len, (size_t)1);
        pin_release(*pin);
    }
    free(closed.items);
    return shards;
}

static size_t close_where(Pins *pins, PinChoice *chosen, const void *context)
{
    return close_on(pins, pins->shelves, SHELVES, chosen, context);
}

static int64_t expiry_of(const Pin *pin)
{
    return pin->claimed || pin->users ? INT64_MAX : pin->expiry_nanos;
}

static bool has_expired(const Pin *pin, const void *now_nanos)
{
    return expiry_of(pin) <= *(const int64_t *)now_nanos;
}

static bool is_named(const Pin *pin, const void *context)
{
    const Pin *name = context;
    return !name ||
           (pin->kind == name->kind && (str_equals(name->id, pin->id) || str_is(name->id, "_all")));
}

static bool is_own_and_named(const Pin *pin, const void *context)
{
    return is_named(pin, context) && warrant_owns(pin->maker);
}

static bool reads_index(const Pin *pin, const void *uuid)
{
    VEC_FOR_EACH(shard, &pin->snapshot) {
        if (shard->meta && str_equals(shard->meta->uuid, *(const Str *)uuid))
            return true;
    }
    return false;
}

static bool is_orphan(const Pin *pin, const void *members)
{
    VEC_FOR_EACH(member, (const Members *)members) {
        if (str_equals(member->session, pin->owner))
            return false;
    }
    return pin->owner.len > 0;
}

static void *reap(void *subject)
{
    Pins *pins = subject;
    for (bool stopping = false; !stopping;) {
        int64_t now = clock_nanos();
        close_where(pins, has_expired, &now);
        pthread_mutex_lock(&pins->lock);
        int64_t next = INT64_MAX;
        for (size_t i = 0; i < SHELVES; i++)
            VEC_FOR_EACH(pin, &pins->shelves[i])
                next = MIN(next, expiry_of(*pin));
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
    pthread_mutex_init(&pins->lock, NULL);
    timed_condition_init(&pins->expiry_changed);
    pthread_cond_init(&pins->unclaimed, NULL);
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
    for (size_t i = 0; i < SHELVES; i++)
        free(pins->shelves[i].items);
    free(pins);
}

size_t pins_close(Pins *pins, PinKind kind, Str id)
{
    Pin name = {.kind = kind, .id = id};
    if (!str_is(id, "_all"))
        return close_on(pins, shelf_of(pins, id), 1, is_own_and_named, &name);
    bool of_anyone = authorize_cluster(warrant_now().caller, NEED_MANAGE, NULL);
    return close_where(pins, of_anyone ? is_named : is_own_and_named, &name);
}

void pins_drop_orphans(Pins *pins, const Members *members)
{
    close_where(pins, is_orphan, members);
}

void pins_drop_index(Pins *pins, Str uuid)
{
    close_where(pins, reads_index, &uuid);
}

bool pin_check_keep_alive(Node *node, int64_t millis, Error *err)
{
    int64_t limit = MIN(node_setting_int(node, &setting_max_keep_alive), KEEP_ALIVE_MAX_MILLIS);
    return millis <= limit ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Keep alive for request (%s) is too large. It must be less than (%s). This "
                     "limit can be set by changing the [%s] cluster level setting.",
                     units_format_millis(millis).text, units_format_millis(limit).text,
                     setting_max_keep_alive.name);
}

int64_t pin_default_keep_alive(Node *node)
{
    /* With less, views could expire between any two steps of a search. */
    enum { LEAST_MILLIS = 1000 };
    int64_t millis = node_setting_int(node, &setting_default_keep_alive);
    return MIN(MAX(millis, LEAST_MILLIS), KEEP_ALIVE_MAX_MILLIS);
}

Pin *pin_create(Node *node, PinKind kind, Arena *arena)
{
    Arena *own = arena_create(&node->request_budget);
    Pin *pin = arena_new(own, Pin);
    *pin = (Pin){.kind = kind, .arena = own, .references = 1, .claimed = true};
    pin->maker = caller_hold(warrant_now().caller, own);
    arena_defer(arena, pin_release, pin);
    return pin;
}

static bool outlasts_request(const Pin *pin)
{
    return pin->kind == PIN_SCROLL || pin->kind == PIN_POINT_IN_TIME;
}

static void note_loans(Node *node, Pin *pin)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    VEC_FOR_EACH(shard, &pin->snapshot)
        loans_add(&pin->loans, pin->maker, state, shard->index_name, pin->arena);
    arena_free(scratch);
}

bool pin_open(Node *node, Pin *pin, Error *err)
{
    VEC_FOR_EACH(shard, &pin->snapshot)
        if (pin->kind == PIN_SCROLL && shard->view)
            shard->ahead = look_ahead_create(pin->arena);
    if (outlasts_request(pin) && pin->maker)
        note_loans(node, pin);
    if (outlasts_request(pin) && !budget_check(&node->request_budget, err))
        return breaker_blame(err, "open views");
    Pins *pins = node->pins;
    int64_t limit =
        pin->kind == PIN_SCROLL ? node_setting_int(node, &setting_max_scrolls) : OTHER_PINS_MAX;
    pthread_mutex_lock(&pins->lock);
    int64_t count = pins->counts[pin->kind];
    if (count < limit) {
        atomic_fetch_add(&pin->references, 1);
        PinList *shelf = shelf_of(pins, pin->id);
        vec_push(NULL, shelf, pin);
        pins->counts[pin->kind]++;
    }
    pthread_mutex_unlock(&pins->lock);
    if (count < limit)
        return true;
    if (pin->kind != PIN_SCROLL)
        return error_set(err, ERR_REJECTED, "at most [%" PRId64 "] %s may be open on a node", limit,
                         pin->kind == PIN_POINT_IN_TIME ? "points in time" : "search contexts");
    return error_set(
        err, ERR_REJECTED,
        "Trying to create too many scroll contexts. Must be less than or equal to: [%" PRId64
        "]. This limit can be set by changing the [%s] setting.",
        limit, setting_max_scrolls.name);
}

bool error_pin_missing(Error *err, Str id)
{
    return error_set(err, ERR_CONTEXT_MISSING, "No search context found for id [%.*s]",
                     STR_ARG(id));
}

/* With the lock held. */
static Pin *hold(Pins *pins, PinKind kind, Str id, Arena *arena, Error *err)
{
    const PinList *shelf = shelf_of(pins, id);
    VEC_FOR_EACH(pin, shelf) {
        if ((*pin)->kind != kind || !str_equals(id, (*pin)->id) || !warrant_owns((*pin)->maker))
            continue;
        atomic_fetch_add(&(*pin)->references, 1);
        arena_defer(arena, pin_release, *pin);
        return *pin;
    }
    error_pin_missing(err, id);
    return NULL;
}

bool pin_check_readable(Node *node, const Snapshot *shards, Arena *arena, Error *err)
{
    const Caller *caller = warrant_now().caller;
    if (!caller)
        return true;
    const ClusterState *state = cluster_state(node->cluster, arena);
    VEC_FOR_EACH(shard, shards)
        if (!authorize_reading(caller, state, shard->index_name, err))
            return false;
    return true;
}

static bool check_still_allowed(Node *node, const Pin *pin, Arena *arena, Error *err)
{
    const Caller *caller = warrant_now().caller;
    return !outlasts_request(pin) || !caller ||
           (authorize_as_before(caller, pin->maker, err) &&
            loans_check(&pin->loans, caller, cluster_state(node->cluster, arena), err) &&
            pin_check_readable(node, &pin->snapshot, arena, err));
}

Pin *pin_claim(Node *node, PinKind kind, Str id, Arena *arena, Error *err)
{
    Pins *pins = node->pins;
    bool held = cpu_pause();
    pthread_mutex_lock(&pins->lock);
    Pin *pin = hold(pins, kind, id, arena, err);
    while (pin && pin->claimed)
        pthread_cond_wait(&pins->unclaimed, &pins->lock);
    if (pin)
        pin->claimed = true;
    pthread_mutex_unlock(&pins->lock);
    cpu_resume(held);
    if (!pin || check_still_allowed(node, pin, arena, err))
        return pin;
    pin_unclaim(node, pin, 0);
    return NULL;
}

/* With the lock held. */
static void renew(Pins *pins, Pin *pin, int64_t keep_alive_millis)
{
    pin->keep_alive_millis = MAX(pin->keep_alive_millis, keep_alive_millis);
    pin->expiry_nanos = clock_nanos() + pin->keep_alive_millis * NANOS_PER_MILLI;
    if (expiry_of(pin) < pins->next_expiry_nanos)
        pthread_cond_signal(&pins->expiry_changed);
}

void pin_unclaim(Node *node, Pin *pin, int64_t keep_alive_millis)
{
    Pins *pins = node->pins;
    if (keep_alive_millis < 0)
        close_on(pins, shelf_of(pins, pin->id), 1, is_named, pin);
    pthread_mutex_lock(&pins->lock);
    pin->claimed = false;
    renew(pins, pin, keep_alive_millis);
    pthread_cond_broadcast(&pins->unclaimed);
    pthread_mutex_unlock(&pins->lock);
}

typedef struct PinUse {
    Pins *pins;
    Pin *pin;
} PinUse;

static void end_use(void *subject)
{
    const PinUse *use = subject;
    pthread_mutex_lock(&use->pins->lock);
    use->pin->users--;
    renew(use->pins, use->pin, 0);
    pthread_mutex_unlock(&use->pins->lock);
}

Pin *pin_use(Node *node, PinKind kind, Str id, int64_t keep_alive_millis, Arena *arena, Error *err)
{
    Pins *pins = node->pins;
    pthread_mutex_lock(&pins->lock);
    Pin *pin = hold(pins, kind, id, arena, err);
    if (pin) {
        pin->users++;
        renew(pins, pin, keep_alive_millis);
        arena_defer(arena, end_use, arena_copy(arena, &(PinUse){pins, pin}, sizeof(PinUse)));
    }
    pthread_mutex_unlock(&pins->lock);
    return pin && check_still_allowed(node, pin, arena, err) ? pin : NULL;
}
