#include "node/memory/watch.h"
#include "base/heap.h"
#include "base/memory.h"
#include "base/ticker.h"

/* It looks again before new pages could fill the room that is left. */
enum { FILLED_BYTES_PER_MILLI = 4 << 20, LEAST_PAUSE_MILLIS = 10, MOST_PAUSE_MILLIS = 1000 };

struct MemoryWatch {
    Budget *unattributed;
    Ticker *ticker;
};

static int64_t attributed(const Budget *unattributed)
{
    return unattributed->parent->used - unattributed->used;
}

/* Returns the room that is left. */
static int64_t reconcile(Budget *unattributed)
{
    int64_t limit = unattributed->parent->limit, known = attributed(unattributed);
    HeapUse use;
    if (!heap_measure(&use))
        return 0;
    /* A request that began or ended meanwhile must not pass for memory of no one's. */
    known = MAX(known, attributed(unattributed));
    int64_t change = MAX(use.resident - use.idle - known, 0) - unattributed->used;
    if (change > 0)
        budget_charge(unattributed, (size_t)change);
    else
        budget_release(unattributed, (size_t)-change);
    /* Idle pages may not suit the next allocation, so all that is promised must fit beside them. */
    int64_t room = limit - use.idle - unattributed->parent->used;
    if (use.idle > 0 && room < limit / 4)
        heap_purge();
    return room;
}

static int64_t take_round(void *subject)
{
    const MemoryWatch *watch = subject;
    int64_t pause = reconcile(watch->unattributed) / FILLED_BYTES_PER_MILLI;
    return MIN(MAX(pause, (int64_t)LEAST_PAUSE_MILLIS), (int64_t)MOST_PAUSE_MILLIS);
}

MemoryWatch *memory_watch_start(Budget *unattributed)
{
    HeapUse use;
    if (!heap_measure(&use))
        return NULL;
    MemoryWatch *watch = memory_new(MemoryWatch);
    watch->unattributed = unattributed;
    watch->ticker = ticker_start("memory", take_round, watch);
    return watch;
}

void memory_watch_stop(MemoryWatch *watch)
{
    if (!watch)
        return;
    ticker_stop(watch->ticker);
    free(watch);
}
