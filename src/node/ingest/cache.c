#include "node/ingest/cache.h"
#include "node/ingest/attachment.h"
#include <pthread.h>

typedef struct Compiled {
    _Atomic uint32_t references;
    Arena *arena;
    const Pipeline *pipeline;
    /* Stored scripts are resolved while compiling, so a change to them outdates it. */
    Definitions *scripts;
} Compiled;

typedef struct Slot {
    Compiled *latest;
} Slot;

/* Over all slots. */
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;

static void release(void *subject)
{
    Compiled *compiled = subject;
    if (!compiled || atomic_fetch_sub(&compiled->references, 1) != 1)
        return;
    definitions_release(compiled->scripts);
    arena_free(compiled->arena);
}

static void empty_slot(void *slot)
{
    release(((Slot *)slot)->latest);
}

static Compiled *find(const Slot *slot, const Definitions *scripts)
{
    pthread_mutex_lock(&lock);
    Compiled *compiled = slot->latest;
    if (compiled && compiled->scripts == scripts)
        atomic_fetch_add(&compiled->references, 1);
    else
        compiled = NULL;
    pthread_mutex_unlock(&lock);
    return compiled;
}

static Compiled *compile(Slot *slot, const Definition *definition, const Definitions *scripts,
                         Error *err)
{
    Arena *arena = arena_create(NULL);
    const Pipeline *pipeline = pipeline_compile(definition->name, definition->body, arena, err);
    if (!pipeline) {
        arena_free(arena);
        return NULL;
    }
    Compiled *compiled = arena_new(arena, Compiled);
    *compiled = (Compiled){2, arena, pipeline, definitions_retain(scripts)}; /* The slot's too. */
    pthread_mutex_lock(&lock);
    Compiled *replaced = slot->latest;
    slot->latest = compiled;
    pthread_mutex_unlock(&lock);
    release(replaced);
    return compiled;
}

const Pipeline *pipeline_cache_get(const ClusterState *state, const Definition *definition,
                                   Arena *arena, Error *err)
{
    const Definitions *scripts = state->definitions[DEFINITION_SCRIPT];
    Slot *slot = definition_attachment(definition, &lock, sizeof *slot, empty_slot);
    Compiled *compiled = find(slot, scripts);
    if (!compiled && !(compiled = compile(slot, definition, scripts, err)))
        return NULL;
    arena_defer(arena, release, compiled);
    return compiled->pipeline;
}
