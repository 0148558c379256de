/* What the operating system says of the machine and of this process. A figure that it does not give
 * is -1. */
#pragma once
#include "base/arena.h"

/* Over the time since the reading before, and for at least a second the same. 100 is every core. */
typedef struct CpuUse {
    int64_t machine_percent, process_percent;
    int64_t process_millis; /* Since the start. */
} CpuUse;

CpuUse machine_cpu_use(void);

typedef struct MachineMemory {
    int64_t total, free; /* The page cache counts as free. */
    int64_t swap_total, swap_free;
} MachineMemory;

MachineMemory machine_memory(void);

typedef struct ProcessUse {
    int64_t virtual_bytes, resident_bytes;
    int64_t anonymous_bytes; /* Resident, without mapped files. */
    int64_t threads;
    int64_t open_descriptors, max_descriptors;
} ProcessUse;

ProcessUse machine_process_use(void);

typedef struct Volume {
    Str path;        /* Absolute. */
    Str mount, type; /* Empty if unknown. */
    int64_t total, free, available;
} Volume;

bool machine_volume(const char *path, Arena *arena, Volume *volume, Error *err);
