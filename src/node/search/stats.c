#include "node/search/stats.h"
#include "base/clock.h"
#include "base/memory.h"
#include "base/vec.h"
#include "cluster/names.h"
#include <stdatomic.h>

/* Names come from requests and are kept for good, so further ones are not tallied. */
enum { MAX_GROUPS = 1000 };

void search_stats_init(SearchStats *stats)
{
    pthread_mutex_init(&stats->groups_lock, NULL);
    stats->holders = memory_new(_Atomic int64_t);
    *stats->holders = 1;
}

static void drop_holder(void *holders)
{
    if (atomic_fetch_sub((_Atomic int64_t *)holders, 1) == 1)
        free(holders);
}

void search_stats_open_context(SearchStats *stats, Arena *arena)
{
    atomic_fetch_add(stats->holders, 1);
    arena_defer(arena, drop_holder, (void *)stats->holders);
}

int64_t search_stats_open_contexts(const SearchStats *stats)
{
    return *stats->holders - 1;
}

void search_stats_free(SearchStats *stats)
{
    drop_holder((void *)stats->holders);
    pthread_mutex_destroy(&stats->groups_lock);
    if (stats->arena)
        arena_free(stats->arena);
}

void search_tally_add(StrMap *groups, Str name, SearchTally more, Arena *arena)
{
    SearchTally *tally = str_map_get(groups, name);
    if (!tally) {
        tally = arena_new(arena, SearchTally);
        str_map_put(arena, groups, arena_copy_str(arena, name), tally);
    }
    tally->total += more.total;
    tally->nanos += more.nanos;
}

void search_stats_record(SearchStats *stats, StrList groups, int64_t start_nanos)
{
    int64_t now = clock_nanos();
    atomic_fetch_add_explicit(&stats->total, 1, memory_order_relaxed);
    atomic_fetch_add_explicit(&stats->nanos, now - start_nanos, memory_order_relaxed);
    atomic_store_explicit(&stats->last_nanos, now, memory_order_relaxed);
    if (groups.len == 0)
        return;
    pthread_mutex_lock(&stats->groups_lock);
    if (!stats->arena)
        stats->arena = arena_create(NULL);
    VEC_FOR_EACH(name, &groups)
        if (stats->groups.len < MAX_GROUPS || str_map_get(&stats->groups, *name))
            search_tally_add(&stats->groups, *name, (SearchTally){1, now - start_nanos},
                             stats->arena);
    pthread_mutex_unlock(&stats->groups_lock);
}

void search_stats_add_groups(SearchStats *stats, StrList patterns, Arena *arena, StrMap *sums)
{
    pthread_mutex_lock(&stats->groups_lock);
    VEC_FOR_EACH(group, &stats->groups)
        if (names_select(patterns, group->key))
            search_tally_add(sums, group->key, *(const SearchTally *)group->value, arena);
    pthread_mutex_unlock(&stats->groups_lock);
}
