/* How long the disk under one folder has kept a write or a sync waiting. A disk that hangs reports
 * no error, so only another thread can notice. */
#pragma once
#include "base/compiler.h"

/* Lives on its thread's stack. */
typedef struct DiskCall {
    int64_t start_millis; /* 0 for a path that is not watched. */
    struct DiskCall *previous, *next;
} DiskCall;

/* Before other threads use files. `folder` is compared as text, and must last; NULL for none. */
void stall_watch(const char *folder);
/* These bracket a call to the disk, and keep errno. */
void stall_begin(DiskCall *call, const char *path);
void stall_end(DiskCall *call);
/* The age of the oldest call that has not returned, or 0. */
int64_t stall_millis(void);
