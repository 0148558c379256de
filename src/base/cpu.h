/* CPU slots and helper threads. A request computes only while it holds a slot, and gives it up
 * before it waits for a socket, a disk sync or another request. Waiters are served in order. */
#pragma once
#include "base/error.h"

/* Starts the helpers. Until then there is no limit on slots, and cpu_parallel runs in turn. */
void cpu_start(unsigned slots);
void cpu_stop(void);
unsigned cpu_slot_count(void);

/* Never call with a lock held. */
void cpu_acquire(void);
void cpu_release(void);
/* Brackets a wait in code that may run with or without a slot: `bool held = cpu_pause();`. */
bool cpu_pause(void);
void cpu_resume(bool held);
/* Goes to the back of the queue if others wait and this thread has had its turn. Otherwise cheap.
 */
void cpu_yield(void);

/* Runs `work` for each piece below `count`, on this thread and on helpers that find a free slot.
 * Returns once all have ended. After a failure no further piece starts, and `err` is the error of
 * the lowest failed piece. May be nested. */
typedef bool (*CpuWork)(void *context, size_t piece, Error *err);
bool cpu_parallel(size_t count, CpuWork work, void *context, Error *err);
/* The same for work that may well end before a helper could wake. None is called until it has run
 * for a while, which cpu_yield notices. */
bool cpu_parallel_if_slow(size_t count, CpuWork work, void *context, Error *err);
/* Within such work: calls for help at once, since this piece is known to be slow. */
void cpu_expect_slow(void);

/* For background threads, such as merges. */
void cpu_lower_priority(void);
