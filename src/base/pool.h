/* Costly scratch objects (parsers, compression contexts), lent to whichever thread is computing,
 * so that their number follows the CPU slots and not the connections. Declare one statically. */
#pragma once
#include "base/compiler.h"
#include <pthread.h>

enum { POOL_MAX_IDLE = 64, POOL_CORES = 32 };

typedef struct Pool {
    void *(*create)(void);
    void (*destroy)(void *object);
    pthread_mutex_t lock;
    size_t idle_count;
    void *idle[POOL_MAX_IDLE];
    /* The object last used on each core, which needs no lock and is warm in its cache. */
    struct {
        _Alignas(64) void *_Atomic object;
    } nearby[POOL_CORES];
} Pool;

/* clang-format off */
#define POOL_INIT(make, unmake) {.create = (make), .destroy = (unmake), .lock = PTHREAD_MUTEX_INITIALIZER}
/* clang-format on */

void *pool_take(Pool *pool);
void pool_give(Pool *pool, void *object);
