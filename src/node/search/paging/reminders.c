#include "node/search/paging/reminders.h"
#include "base/errand.h"
#include "base/memory.h"
#include "base/wait.h"
#include "node/node.h"
#include "node/search/pins.h"
#include "security/warrant.h"

enum { PAUSE_MILLIS = 1000, REMINDERS_MAX = 10000 };

typedef struct Reminder {
    Arena *arena;
    PeerCall call;
    Warrant warrant;
    int64_t until_millis; /* When the pin has expired anyway. */
} Reminder;

typedef VEC(Reminder) ReminderList;

struct Reminders {
    Node *node;
    Errands errands;
    pthread_mutex_t lock;
    pthread_cond_t stopped;
    ReminderList waiting;
    size_t count; /* With those that the errand has taken. It runs while there are any. */
};

static void free_reminders(void *subject)
{
    Reminders *reminders = subject;
    pthread_cond_destroy(&reminders->stopped);
    pthread_mutex_destroy(&reminders->lock);
}

Reminders *reminders_create(Node *node)
{
    Reminders *reminders = arena_new(node->arena, Reminders);
    *reminders = (Reminders){node, ERRANDS_INIT, .lock = PTHREAD_MUTEX_INITIALIZER};
    timed_condition_init(&reminders->stopped);
    arena_defer(node->arena, free_reminders, reminders);
    return reminders;
}

/* A peer that has failed once is not called again in this round. */
static bool is_settled(Node *node, const Reminder *reminder, StrMap *silent, Arena *scratch)
{
    if (node->stopping || clock_millis() > reminder->until_millis)
        return true;
    if (str_map_get(silent, reminder->call.node))
        return false;
    PeerCall call = reminder->call;
    Error ignored;
    Warrant outer = warrant_swap(reminder->warrant);
    bool ok = peer_call(node, &call, scratch, &ignored);
    warrant_swap(outer);
    if (!ok)
        str_map_put(scratch, silent, call.node, scratch);
    return ok;
}

/* With the lock held, which it drops meanwhile. */
static void take_round(Reminders *reminders)
{
    ReminderList taken = reminders->waiting;
    reminders->waiting = (ReminderList){0};
    pthread_mutex_unlock(&reminders->lock);
    Arena *scratch = arena_create(NULL);
    StrMap silent = {0};
    VEC_FOR_EACH(reminder, &taken) {
        if (is_settled(reminders->node, reminder, &silent, scratch)) {
            arena_free(reminder->arena);
            reminder->arena = NULL;
        }
    }
    arena_free(scratch);
    pthread_mutex_lock(&reminders->lock);
    VEC_FOR_EACH(reminder, &taken)
        if (reminder->arena)
            vec_push(NULL, &reminders->waiting, *reminder);
    reminders->count = reminders->waiting.len;
    free(taken.items);
}

static void repeat_calls(void *subject)
{
    Reminders *reminders = subject;
    pthread_mutex_lock(&reminders->lock);
    while (reminders->count > 0) {
        if (!reminders->node->stopping)
            timed_condition_wait(&reminders->stopped, &reminders->lock,
                                 clock_millis() + PAUSE_MILLIS);
        take_round(reminders);
    }
    pthread_mutex_unlock(&reminders->lock);
}

void reminders_add(Reminders *reminders, const PeerCall *call)
{
    pthread_mutex_lock(&reminders->lock);
    if (reminders->count < REMINDERS_MAX && !reminders->node->stopping) {
        Arena *arena = arena_create(NULL);
        Reminder reminder = {arena,
                             {arena_copy_str(arena, call->node), call->action,
                              .body = arena_copy_str(arena, call->body),
                              .timeout_millis = call->timeout_millis},
                             warrant_now(),
                             clock_millis() + JOB_KEEP_ALIVE_MILLIS};
        reminder.warrant.caller = caller_hold(reminder.warrant.caller, arena);
        vec_push(NULL, &reminders->waiting, reminder);
        if (reminders->count++ == 0)
            errand_start(&reminders->errands, repeat_calls, reminders);
    }
    pthread_mutex_unlock(&reminders->lock);
}

void reminders_stop(Reminders *reminders)
{
    pthread_mutex_lock(&reminders->lock);
    pthread_cond_signal(&reminders->stopped);
    pthread_mutex_unlock(&reminders->lock);
    errands_await(&reminders->errands);
}
