/* Costly scratch objects (parsers, compression contexts), lent to whichever thread is computing,
 * so that their number follows the CPU slots and not the connections. Declare one statically. */
#pragma once
#include "base/compiler.h"
#include <pthread.h>

enum { POOL_MAX_IDLE = 64 };

typedef struct Pool {
    void *(*create)(void);
    void (*destroy)(void *object);
    pthread_mutex_t lock;
    size_t idle_count;
    void *idle[POOL_MAX_IDLE];
} Pool;

/* clang-format off */
#define POOL_INIT(create, destroy) {create, destroy, PTHREAD_MUTEX_INITIALIZER, 0, {0}}
/* clang-format on */

void *pool_take(Pool *pool);
void pool_give(Pool *pool, void *object);
