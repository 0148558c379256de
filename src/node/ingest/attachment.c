#include "node/ingest/attachment.h"
#include <pthread.h>

/* Over the arenas of all definitions. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

void *definition_attachment(const Definition *definition, const void *key, size_t size,
                            void (*cleanup)(void *block))
{
    pthread_mutex_lock(&lock);
    void **block = arena_local(definition->arena, key, sizeof(void *));
    if (!*block) {
        *block = arena_alloc(definition->arena, size);
        if (cleanup)
            arena_defer(definition->arena, cleanup, *block);
    }
    pthread_mutex_unlock(&lock);
    return *block;
}
