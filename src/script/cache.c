/* Compiled scripts, in sets of a few that each drop their least recently used. */
#include "base/hash.h"
#include "script/syntax/tree.h"
#include <pthread.h>

enum { SETS = 256, WAYS = 4, CACHE_MAX_BYTES = 32 << 20 };

static struct {
    pthread_mutex_t lock;
    Script *sets[SETS][WAYS]; /* The most recent first. */
    size_t bytes;
    size_t sweep;
} cache = {.lock = PTHREAD_MUTEX_INITIALIZER};

static void release(void *subject)
{
    Script *script = subject;
    if (atomic_fetch_sub(&script->references, 1) == 1)
        arena_free(script->arena);
}

static size_t size_of(const Script *script)
{
    return arena_size(script->arena) + script->pattern_bytes;
}

static void evict(Script **place)
{
    if (!*place)
        return;
    cache.bytes -= size_of(*place);
    release(*place);
    *place = NULL;
}

static void move_to_front(Script **set, size_t way, Script *script)
{
    memmove(set + 1, set, way * sizeof(Script *));
    set[0] = script;
    atomic_fetch_add(&script->references, 1);
}

static Script *find(Script **set, Str source, ScriptContext context)
{
    Script *found = NULL;
    pthread_mutex_lock(&cache.lock);
    for (size_t way = 0; way < WAYS && !found; way++) {
        if (set[way] && set[way]->context == context && str_equals(set[way]->source, source)) {
            found = set[way];
            move_to_front(set, way, found);
        }
    }
    pthread_mutex_unlock(&cache.lock);
    return found;
}

static void insert(Script **set, Script *script)
{
    pthread_mutex_lock(&cache.lock);
    evict(&set[WAYS - 1]);
    move_to_front(set, WAYS - 1, script);
    cache.bytes += size_of(script);
    for (; cache.bytes > CACHE_MAX_BYTES; cache.sweep++)
        evict(&cache.sets[cache.sweep / WAYS % SETS][cache.sweep % WAYS]);
    pthread_mutex_unlock(&cache.lock);
}

const Script *script_compile(const ScriptSpec *spec, ScriptContext context, Arena *arena,
                             Error *err)
{
    ScriptSpec resolved = *spec;
    if (!script_spec_resolve(&resolved, arena, err))
        return NULL;
    if (resolved.lang.len && !str_is(resolved.lang, "painless")) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "script_lang not supported [%.*s]",
                  STR_ARG(resolved.lang));
        return NULL;
    }
    Str source = resolved.source;
    Script **set = cache.sets[hash_bytes(source.ptr, source.len, context) % SETS];
    Script *script = find(set, source, context);
    if (!script) {
        script = script_parse(source, context, err);
        if (!script)
            return NULL;
        insert(set, script);
    }
    arena_defer(arena, release, script);
    return script;
}

bool script_uses(const Script *script, ScriptVariable variable)
{
    return script->variables_used >> variable & 1;
}
