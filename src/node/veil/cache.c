#include "node/veil/cache.h"
#include "base/hash.h"
#include <pthread.h>
#include <stdatomic.h>

enum { BUCKETS = 1 << 14, ENTRIES_MAX = 4 * BUCKETS };

typedef struct Entry {
    struct Entry *next; /* In its bucket. */
    struct Entry *newer, *older;
    _Atomic uint32_t references;
    uint64_t hash;
    Str key;
    Keepsake kept;
    size_t bytes;
} Entry;

static struct {
    pthread_mutex_t lock;
    Entry ring; /* Its `older` is the newest. */
    size_t count, bytes;
} cache = {PTHREAD_MUTEX_INITIALIZER, .ring = {.newer = &cache.ring, .older = &cache.ring}};

static Entry *buckets[BUCKETS];

static void release(void *subject)
{
    Entry *entry = subject;
    if (atomic_fetch_sub(&entry->references, 1) == 1)
        arena_free(entry->kept.arena);
}

static Entry **place_of(Str key, uint64_t hash)
{
    Entry **place = &buckets[hash % BUCKETS];
    while (*place && ((*place)->hash != hash || !str_equals((*place)->key, key)))
        place = &(*place)->next;
    return place;
}

static void leave_ring(Entry *entry)
{
    entry->newer->older = entry->older;
    entry->older->newer = entry->newer;
}

static void join_ring(Entry *entry)
{
    entry->newer = &cache.ring;
    entry->older = cache.ring.older;
    entry->newer->older = entry->older->newer = entry;
}

static uint64_t hash_of(Str key)
{
    return hash_bytes(key.ptr, key.len, hash_table_seed());
}

const void *veil_cache_find(Str key, Arena *holder)
{
    uint64_t hash = hash_of(key);
    pthread_mutex_lock(&cache.lock);
    Entry *entry = *place_of(key, hash);
    if (entry) {
        atomic_fetch_add(&entry->references, 1);
        leave_ring(entry);
        join_ring(entry);
    }
    pthread_mutex_unlock(&cache.lock);
    if (!entry)
        return NULL;
    arena_defer(holder, release, entry);
    return entry->kept.value;
}

/* Returns those that it took out, linked by `next`. */
static Entry *evict(size_t limit)
{
    Entry *evicted = NULL;
    while (cache.bytes > limit || cache.count > ENTRIES_MAX) {
        Entry *oldest = cache.ring.newer;
        *place_of(oldest->key, oldest->hash) = oldest->next;
        leave_ring(oldest);
        cache.count--;
        cache.bytes -= oldest->bytes;
        oldest->next = evicted;
        evicted = oldest;
    }
    return evicted;
}

const void *veil_cache_keep(Str key, Keepsake kept, size_t limit, Arena *holder)
{
    Entry *entry = arena_new(kept.arena, Entry);
    *entry = (Entry){.references = 1,
                     .hash = hash_of(key),
                     .key = arena_copy_str(kept.arena, key),
                     .kept = kept};
    entry->bytes = arena_size(kept.arena) + kept.other_bytes;
    arena_defer(holder, release, entry);
    pthread_mutex_lock(&cache.lock);
    Entry **place = place_of(key, entry->hash);
    if (!*place && entry->bytes <= limit) {
        atomic_fetch_add(&entry->references, 1);
        *place = entry;
        join_ring(entry);
        cache.count++;
        cache.bytes += entry->bytes;
    }
    Entry *evicted = evict(limit);
    pthread_mutex_unlock(&cache.lock);
    while (evicted) {
        Entry *next = evicted->next;
        release(evicted);
        evicted = next;
    }
    return kept.value;
}
