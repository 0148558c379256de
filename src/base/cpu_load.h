/* The use of the CPU slots (base/cpu.h), and the bound on their queue. */
#pragma once
#include "base/error.h"

typedef struct CpuLoad {
    int64_t slots, busy, waiting;
    int64_t queue_size, rejected;
} CpuLoad;

CpuLoad cpu_load(void);

/* There is no bound until this is called. */
void cpu_limit_queue(int64_t size);
/* cpu_acquire for new work, which is refused if the queue is full. Work under way never is.
 *
 * A few small requests may start though every slot is taken, and queue after their first turn. Most
 * end before that, and passing a slot to a sleeping thread would cost as much as their work. */
bool cpu_try_acquire(bool is_small, Error *err);
