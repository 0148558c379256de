/* Holds the budgets to the memory that the process really has. Whatever no budget knows of (stacks,
 * metadata, segments in memory, scratch space, fragmentation) is charged to `unattributed`, and
 * near the limit freed pages go back to the system at once. */
#pragma once
#include "base/budget.h"

typedef struct MemoryWatch MemoryWatch;

/* Its parent is the total. NULL if this build cannot measure its memory. */
MemoryWatch *memory_watch_start(Budget *unattributed);
/* `watch` may be NULL. */
void memory_watch_stop(MemoryWatch *watch);
