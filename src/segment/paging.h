/* Prefetching from the disk. A fault on a mapped file waits for all the pages around it, which
 * suits a scan. Scattered reads do better to ask for just their own pages, and all at once. */
#pragma once
#include "base/compiler.h"

/* While it is set, this thread's segment_file_prefetch also asks the disk. */
extern _Thread_local bool paging_asks_disk;

/* Whether the threads that call this have lately read from the disk. Asking costs a system call for
 * each range, which is wasted on files that are in memory. */
bool paging_is_cold(void);
/* Starts reading the pages of a mapped range. */
void paging_request(const uint8_t *start, size_t len);
