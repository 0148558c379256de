#pragma once
#include "base/compiler.h"

enum { NANOS_PER_MILLI = 1000000 };

/* Monotonic. */
int64_t clock_nanos(void);
/* The same clock, cheaper to read and up to a few milliseconds behind. */
int64_t clock_coarse_nanos(void);
int64_t clock_epoch_millis(void);
