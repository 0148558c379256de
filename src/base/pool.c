#include "base/pool.h"
#include <sched.h>
#include <stdatomic.h>

static void *swap_nearby(Pool *pool, void *object)
{
    return atomic_exchange(&pool->nearby[(unsigned)sched_getcpu() % POOL_CORES].object, object);
}

void *pool_take(Pool *pool)
{
    void *object = swap_nearby(pool, NULL);
    if (object)
        return object;
    pthread_mutex_lock(&pool->lock);
    object = pool->idle_count ? pool->idle[--pool->idle_count] : NULL;
    pthread_mutex_unlock(&pool->lock);
    return object ? object : pool->create();
}

void pool_give(Pool *pool, void *object)
{
    object = swap_nearby(pool, object);
    if (!object)
        return;
    pthread_mutex_lock(&pool->lock);
    bool kept = pool->idle_count < POOL_MAX_IDLE;
    if (kept)
        pool->idle[pool->idle_count++] = object;
    pthread_mutex_unlock(&pool->lock);
    if (!kept)
        pool->destroy(object);
}
