/* The memory that the process really has, whoever asked for it. */
#pragma once
#include "base/compiler.h"

typedef struct HeapUse {
    int64_t resident; /* Anonymous pages: the heap and the stacks, but no mapped file. */
    int64_t idle;     /* Those of them that were freed, and that the allocator keeps for reuse. */
} HeapUse;

/* False if there is no telling, as under a sanitizer's allocator. */
bool heap_measure(HeapUse *use);
/* Gives the idle pages back to the system now, and not over the next seconds. */
void heap_purge(void);
