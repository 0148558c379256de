#include "shard/sift.h"
#include "shard/lookup.h"

static void sift_on_shard(Shard *shard, const SoughtIds *sought, bool *known)
{
    Lookup lookups[SOUGHT_IDS_MAX];
    Error err;
    shard_lock(shard);
    View *view = shard_check(shard, &err) ? view_retain(shard->latest) : NULL;
    if (view)
        lookup_recent_many(shard, sought, lookups);
    shard_unlock(shard);
    bool ok = view && lookup_many_in_view(view, sought, lookups, &err);
    for (size_t i = 0; i < sought->len; i++)
        known[i] |= !ok || lookups[i].state.presence != DOC_UNKNOWN;
    view_release(view);
}

void shards_sift_ids(Shard *const *shards, size_t shard_count, const Str *ids, size_t count,
                     bool *known)
{
    SoughtIds sought;
    for (size_t first = 0; first < count; first += sought.len) {
        for (sought.len = 0; sought.len < MIN(count - first, (size_t)SOUGHT_IDS_MAX);) {
            known[first + sought.len] = false;
            sought_ids_add(&sought, ids[first + sought.len]);
        }
        for (size_t i = 0; i < shard_count; i++)
            sift_on_shard(shards[i], &sought, known + first);
    }
}
