/* What restricted views are made from, kept between requests. The process has one cache, which
 * drops the least recently used first. Safe from any thread. */
#pragma once
#include "base/arena.h"

/* The value under `key`, held by `holder`; NULL if there is none. */
const void *veil_cache_find(Str key, Arena *holder);

typedef struct Keepsake {
    Arena *arena; /* Without a budget. It owns the value, and is taken over. */
    const void *value;
    size_t other_bytes; /* What the value holds outside the arena. */
} Keepsake;

/* Returns the value, held by `holder`. Older ones go until all fit in `limit` bytes. */
const void *veil_cache_keep(Str key, Keepsake kept, size_t limit, Arena *holder);
