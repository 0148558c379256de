#include "node/write/field/look_log.h"
#include "base/hash.h"
#include "codec/sort.h"
#include <pthread.h>

/* An entry is a key, with the shard's number in its lowest bits. */
enum { SHARD_BITS = 10, SHARD_MASK = (1 << SHARD_BITS) - 1, LOG_ENTRIES = 1 << 19 };

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static int64_t ring[LOG_ENTRIES];
static uint64_t next_mark = 1;

uint64_t id_key_seed(Str index_uuid)
{
    return hash_bytes(index_uuid.ptr, index_uuid.len, hash_table_seed());
}

int64_t id_key(uint64_t seed, Str id)
{
    return (int64_t)(hash_bytes(id.ptr, id.len, seed) >> (SHARD_BITS + 1) << SHARD_BITS);
}

uint64_t look_log_mark(void)
{
    pthread_mutex_lock(&lock);
    uint64_t mark = next_mark;
    pthread_mutex_unlock(&lock);
    return mark;
}

void look_log_add(const int64_t *keys, const int *shards, size_t count)
{
    pthread_mutex_lock(&lock);
    for (size_t i = 0; i < count; i++)
        ring[next_mark++ % LOG_ENTRIES] = keys[i] | (shards[i] & SHARD_MASK);
    pthread_mutex_unlock(&lock);
}

void look_log_read(uint64_t mark, Arena *arena, RecentLooks *looks)
{
    if (looks->mark == mark)
        return;
    pthread_mutex_lock(&lock);
    *looks = (RecentLooks){.mark = mark, .forgotten = next_mark - mark > LOG_ENTRIES};
    looks->len = looks->forgotten ? 0 : next_mark - mark;
    looks->entries = arena_alloc_raw(arena, 2 * looks->len * sizeof(int64_t));
    for (size_t i = 0; i < looks->len; i++)
        looks->entries[i] = ring[(mark + i) % LOG_ENTRIES];
    pthread_mutex_unlock(&lock);
    if (looks->len)
        sort_keys(looks->entries, looks->len, 0, looks->entries + looks->len);
}

bool looks_contest(const RecentLooks *looks, int64_t key, int shard)
{
    size_t at = sorted_keys_below(looks->entries, looks->len, key);
    for (; at < looks->len && looks->entries[at] - key <= SHARD_MASK; at++)
        if (looks->entries[at] != (key | shard))
            return true;
    return looks->forgotten;
}
