/* The use of the CPU slots (base/cpu.h) at one moment. */
#pragma once
#include "base/compiler.h"

typedef struct CpuLoad {
    int64_t slots, busy, waiting;
} CpuLoad;

CpuLoad cpu_load(void);
