/* What the parts of `trawl check` share. */
#pragma once
#include "base/arena.h"

typedef struct Audit {
    size_t damages, shards, segments;
    uint64_t bytes, documents;
} Audit;

/* Where something was found, and what to do about damage there. */
typedef struct Site {
    Audit *audit;
    const char *name;
    const char *remedy;
} Site;

void audit_damage(Site site, const char *path, const char *what);
/* Damage, unless a newer version may be able to read it. */
void audit_failure(Site site, const char *path, const Error *err);
/* For what does no harm. */
void audit_note(Site site, const char *path, const char *what);
/* Of a log or a journal whose records are sound. */
void audit_log_ends(Site site, const char *path, uint64_t torn_bytes, bool has_bad_mark);

/* `copy_id` is empty if it is not known. */
void audit_shard(Site site, const char *folder, Str copy_id);
