/* The searches of a shard since the node started, but for those on a snapshot that outlasts its
 * request. Safe from any thread. */
#pragma once
#include "base/map.h"
#include <pthread.h>

typedef struct SearchTally {
    int64_t total, nanos;
} SearchTally;

/* Adds to one of `groups`, a map of SearchTally. */
void search_tally_add(StrMap *groups, Str name, SearchTally more, Arena *arena);

/* Starts zeroed. */
typedef struct SearchStats {
    _Atomic int64_t total, nanos;
    _Atomic int64_t last_nanos; /* When the latest one ended; 0 before the first. */
    _Atomic int64_t *holders; /* These statistics and each open context, which may outlive them. */
    pthread_mutex_t groups_lock;
    Arena *arena;
    StrMap groups; /* Of SearchTally. */
} SearchStats;

void search_stats_init(SearchStats *stats);
void search_stats_free(SearchStats *stats);
/* Counts a search that began at `start_nanos`, also under each of `groups`. */
void search_stats_record(SearchStats *stats, StrList groups, int64_t start_nanos);
/* Adds the groups that `patterns` select to `sums`, a map of SearchTally. */
void search_stats_add_groups(SearchStats *stats, StrList patterns, Arena *arena, StrMap *sums);
/* Counts a snapshot that outlasts its request, until `arena` is freed. */
void search_stats_open_context(SearchStats *stats, Arena *arena);
int64_t search_stats_open_contexts(const SearchStats *stats);
