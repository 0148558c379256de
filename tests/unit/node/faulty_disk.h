/* A disk that fails on request and knows what a power cut would leave. The linker routes the calls
 * of base/file.c here. Files are real, but nothing is really synced. */
#pragma once
#include "base/compiler.h"

typedef enum Fault {
    FAULT_NONE,
    FAULT_IO,       /* One call fails with EIO. */
    FAULT_NO_SPACE, /* One call fails with ENOSPC. */
    FAULT_STOP,     /* That call and all later ones fail and have no effect: the process is gone. */
    FAULT_FULL,     /* From that call on, nothing can grow. */
} Fault;

/* Watches `root`, an empty folder. */
void disk_attach(const char *root);
void disk_detach(void);
/* The fault strikes after this many more calls. A write that fails does half of its work. */
void disk_plan_fault(Fault fault, long calls_before);
bool disk_fault_struck(void);
/* This thread's next sync fails with ENOSPC, whatever other threads do meanwhile. */
void disk_fail_own_sync(void);
/* While it is frozen all calls fail without effect, and do not count towards the fault. */
void disk_freeze(bool frozen);

typedef enum Survival {
    SURVIVE_SYNCED, /* Synced names and synced bytes. */
    SURVIVE_NAMES,  /* All names, but only synced bytes. */
    SURVIVE_ALL,
    SURVIVAL_COUNT,
} Survival;

/* Fills the empty folder `target` with what is left after a crash. */
void disk_copy_remains(Survival survival, const char *target);
