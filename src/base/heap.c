#include "base/heap.h"

#ifdef TRAWL_JEMALLOC
#include <fcntl.h>
#include <jemalloc/jemalloc.h>
#include <stdlib.h>
#include <unistd.h>

#define ALL_ARENAS "4096"
_Static_assert(MALLCTL_ARENAS_ALL == 4096, "as in the names below");

/* The file counts pages: all, the resident ones, and those of them that files back. */
static bool read_resident_pages(int64_t *pages)
{
    char text[128] = "", *at = text;
    int fd = open("/proc/self/statm", O_RDONLY | O_CLOEXEC);
    if (fd < 0)
        return false;
    ssize_t len = read(fd, text, sizeof text - 1);
    close(fd);
    int64_t counts[3];
    for (size_t i = 0; i < COUNT_OF(counts); i++)
        counts[i] = strtoll(at, &at, 10);
    *pages = counts[1] - counts[2];
    return len > 0;
}

bool heap_measure(HeapUse *use)
{
    uint64_t epoch = 1;
    size_t dirty, size = sizeof dirty, page = (size_t)sysconf(_SC_PAGESIZE);
    int64_t pages;
    /* In this order, pages that are given back meanwhile cannot look as if they were in use. */
    if (mallctl("epoch", NULL, NULL, &epoch, sizeof epoch) != 0 ||
        mallctl("stats.arenas." ALL_ARENAS ".pdirty", &dirty, &size, NULL, 0) != 0 ||
        !read_resident_pages(&pages))
        return false;
    *use = (HeapUse){pages * (int64_t)page, MIN((int64_t)dirty, pages) * (int64_t)page};
    return true;
}

void heap_purge(void)
{
    mallctl("arena." ALL_ARENAS ".purge", NULL, NULL, NULL, 0);
}

#else

bool heap_measure(HeapUse *use)
{
    *use = (HeapUse){0};
    return false;
}

void heap_purge(void)
{
}

#endif
