/* A thread that takes a round of some work, pauses, and takes the next. */
#pragma once
#include "base/compiler.h"

typedef struct Ticker Ticker;

/* `round` returns the milliseconds to pause. `name` is the thread's. */
Ticker *ticker_start(const char *name, int64_t (*round)(void *context), void *context);
/* Waits for a round that is under way, and frees the ticker. */
void ticker_stop(Ticker *ticker);
