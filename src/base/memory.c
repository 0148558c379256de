#include "base/memory.h"
#include <stdarg.h>
#include <stdio.h>
#include <unistd.h>

#ifdef TRAWL_JEMALLOC
/* Every connection has a thread, so thread caches are small. The background thread returns freed
 * pages even when no request comes. Only oversize blocks go back at once, so the arrays of one
 * refresh serve the next. */
const char *malloc_conf = "narenas:4,tcache_max:8192,tcache_nslots_small_max:32,"
                          "tcache_nslots_large:4,background_thread:true,max_background_threads:1,"
                          "dirty_decay_ms:3000,muzzy_decay_ms:0,oversize_threshold:67108864";
#endif

void memory_exhausted(size_t wanted)
{
    fprintf(stderr, "out of memory: cannot allocate %zu bytes\n", wanted);
    abort();
}

static void *checked(void *block, size_t size)
{
    if (UNLIKELY(!block))
        memory_exhausted(size);
    return block;
}

void *memory_alloc(size_t size)
{
    return checked(malloc(MAX(size, 1)), size);
}

void *memory_zeroed(size_t size)
{
    return checked(calloc(1, MAX(size, 1)), size);
}

void *memory_resize(void *block, size_t size)
{
    return checked(realloc(block, MAX(size, 1)), size);
}

char *memory_copy_str(Str s)
{
    char *copy = memory_alloc(s.len + 1);
    if (s.len)
        memcpy(copy, s.ptr, s.len);
    copy[s.len] = '\0';
    return copy;
}

char *memory_format(const char *format, ...)
{
    char *text;
    va_list args;
    va_start(args, format);
    int len = vasprintf(&text, format, args);
    va_end(args);
    return checked(len < 0 ? NULL : text, strlen(format));
}

static size_t read_limit(const char *path)
{
    FILE *file = fopen(path, "re");
    if (!file)
        return SIZE_MAX;
    char text[32];
    int64_t limit = 0;
    bool limited = fgets(text, sizeof text, file) && str_to_int64(str_trim(str_from(text)), &limit);
    fclose(file);
    return limited && limit > 0 ? (size_t)limit : SIZE_MAX;
}

size_t memory_available(void)
{
    size_t machine = (size_t)sysconf(_SC_PHYS_PAGES) * (size_t)sysconf(_SC_PAGESIZE);
    size_t cgroup_v2 = read_limit("/sys/fs/cgroup/memory.max");
    size_t cgroup_v1 = read_limit("/sys/fs/cgroup/memory/memory.limit_in_bytes");
    return MIN(machine, MIN(cgroup_v1, cgroup_v2));
}
