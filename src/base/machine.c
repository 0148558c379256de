#include "base/machine.h"
#include "base/clock.h"
#include "base/wait.h"
#include <dirent.h>
#include <limits.h>
#include <mntent.h>
#include <pthread.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <time.h>
#include <unistd.h>

enum { LINE_BYTES = 512, KIB = 1024, SAMPLE_MILLIS = 1000 };

/* The first columns of /proc/stat; later ones are counted within these. */
enum { TICKS_IDLE = 3, TICKS_WAITING = 4, TICK_COLUMNS = 8 };

/* The numbers that follow `label` on the first line that it opens; -1 without such a line. */
static void read_numbers(const char *path, const char *label, int64_t *numbers, size_t count)
{
    FILE *file = fopen(path, "re");
    char line[LINE_BYTES], *at = NULL;
    while (file && !at && fgets(line, sizeof line, file))
        if (str_starts_with(str_from(line), str_from(label)))
            at = line + strlen(label);
    for (size_t i = 0; i < count; i++)
        numbers[i] = at ? strtoll(at, &at, 10) : -1;
    if (file)
        fclose(file);
}

static int64_t read_number(const char *path, const char *label, int64_t unit)
{
    int64_t number;
    read_numbers(path, label, &number, 1);
    return number < 0 ? -1 : number * unit;
}

typedef struct CpuSample {
    int64_t taken_millis, process_millis;
    int64_t ticks, busy_ticks;
} CpuSample;

static CpuSample sample_cpu(void)
{
    struct timespec used = {0};
    clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
    CpuSample sample = {.taken_millis = clock_millis(),
                        .process_millis = used.tv_sec * 1000 + used.tv_nsec / NANOS_PER_MILLI};
    int64_t ticks[TICK_COLUMNS];
    read_numbers("/proc/stat", "cpu ", ticks, TICK_COLUMNS);
    for (size_t i = 0; i < TICK_COLUMNS; i++)
        sample.ticks += ticks[i];
    sample.busy_ticks = sample.ticks - ticks[TICKS_IDLE] - ticks[TICKS_WAITING];
    return sample;
}

static int64_t percent(int64_t part, int64_t whole)
{
    int64_t within = MIN(part, whole);
    return whole > 0 && part >= 0 ? within * 100 / whole : -1;
}

/* The first reading covers the machine's time since its boot. */
CpuUse machine_cpu_use(void)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static CpuSample last;
    static CpuUse use;
    CpuSample now = sample_cpu();
    pthread_mutex_lock(&lock);
    int64_t elapsed = now.taken_millis - last.taken_millis;
    if (elapsed >= SAMPLE_MILLIS) {
        use.machine_percent = percent(now.busy_ticks - last.busy_ticks, now.ticks - last.ticks);
        use.process_percent = percent(now.process_millis - last.process_millis,
                                      elapsed * sysconf(_SC_NPROCESSORS_ONLN));
        last = now;
    }
    use.process_millis = now.process_millis;
    CpuUse reading = use;
    pthread_mutex_unlock(&lock);
    return reading;
}

MachineMemory machine_memory(void)
{
    const char *path = "/proc/meminfo";
    return (MachineMemory){.total = read_number(path, "MemTotal:", KIB),
                           .free = read_number(path, "MemAvailable:", KIB),
                           .swap_total = read_number(path, "SwapTotal:", KIB),
                           .swap_free = read_number(path, "SwapFree:", KIB)};
}

static int64_t count_descriptors(void)
{
    DIR *folder = opendir("/proc/self/fd");
    int64_t count = -1; /* The listing's own is not counted. */
    if (!folder)
        return count;
    for (const struct dirent *entry; (entry = readdir(folder));)
        count += entry->d_name[0] != '.';
    closedir(folder);
    return count;
}

ProcessUse machine_process_use(void)
{
    const char *path = "/proc/self/status";
    struct rlimit limit;
    return (ProcessUse){
        .virtual_bytes = read_number(path, "VmSize:", KIB),
        .resident_bytes = read_number(path, "VmRSS:", KIB),
        .anonymous_bytes = read_number(path, "RssAnon:", KIB),
        .threads = read_number(path, "Threads:", 1),
        .open_descriptors = count_descriptors(),
        .max_descriptors = getrlimit(RLIMIT_NOFILE, &limit) == 0 ? (int64_t)limit.rlim_cur : -1,
    };
}

static bool is_within(Str path, Str folder)
{
    return str_starts_with(path, folder) &&
           (folder.len == 1 || path.len == folder.len || path.ptr[folder.len] == '/');
}

/* Of mounts in one place, the last hides the others. */
static void find_mount(Volume *volume, Arena *arena)
{
    FILE *table = setmntent("/proc/self/mounts", "re");
    if (!table)
        return;
    struct mntent entry;
    for (char text[PATH_MAX]; getmntent_r(table, &entry, text, sizeof text);) {
        Str folder = str_from(entry.mnt_dir);
        if (folder.len < volume->mount.len || !is_within(volume->path, folder))
            continue;
        volume->mount = arena_copy_str(arena, folder);
        volume->type = arena_copy_str(arena, str_from(entry.mnt_type));
    }
    endmntent(table);
}

bool machine_volume(const char *path, Arena *arena, Volume *volume, Error *err)
{
    char absolute[PATH_MAX];
    struct statvfs status;
    if (!realpath(path, absolute) || statvfs(absolute, &status) != 0)
        return error_from_errno(err, "cannot read the free space of [%s]", path);
    *volume = (Volume){.path = arena_copy_str(arena, str_from(absolute)),
                       .total = (int64_t)(status.f_blocks * status.f_frsize),
                       .free = (int64_t)(status.f_bfree * status.f_frsize),
                       .available = (int64_t)(status.f_bavail * status.f_frsize)};
    find_mount(volume, arena);
    return true;
}
