#include "segment/paging.h"
#include "base/wait.h"
#include <stdatomic.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

enum { COLD_MILLIS = 1000 };

_Thread_local bool paging_asks_disk;

bool paging_is_cold(void)
{
    static _Atomic int64_t cold_until_millis;
    static _Thread_local int64_t looked_millis, blocks_read;
    int64_t now = clock_millis();
    struct rusage usage;
    if (now != looked_millis && getrusage(RUSAGE_THREAD, &usage) == 0) {
        if (usage.ru_inblock != blocks_read)
            cold_until_millis = now + COLD_MILLIS;
        blocks_read = usage.ru_inblock;
        looked_millis = now;
    }
    return now < cold_until_millis;
}

void paging_request(const uint8_t *start, size_t len)
{
    size_t before = (uintptr_t)start % (size_t)getpagesize();
    madvise((void *)(start - before), before + len, MADV_WILLNEED);
}
