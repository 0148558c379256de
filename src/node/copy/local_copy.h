/* This node's place for one shard of an index, and the copy that is open there, if any. */
#pragma once
#include "node/index/index.h"
#include "shard/manifest.h"

typedef struct Primary Primary;

typedef struct LocalCopy {
    Index *index;
    int number;
    SearchStats searches;
    _Atomic bool queued, wants_retry; /* See node/copy/reconcile.h. */

    /* The index's lock guards these. Changing the first three takes `turn` as well. */
    Shard *shard;
    Primary *primary; /* While it leads. */
    Error *failure;   /* Why it is not open, though it should be. */
    unsigned users;
    ShardOpening opening;

    /* Held to change the copy's role or files, or to apply what its primary sends. */
    pthread_mutex_t turn;
    char id[UUID_LEN + 1]; /* That the route gives it; empty for none. */
    bool failure_reported;
    bool distrusted; /* It was found damaged, so it recovers from files that are verified. */
    uint64_t link;   /* Names the primary's latest greeting, without which nothing is taken. */
    Arena *install_arena;
    Manifest *install; /* That it is being filled from; NULL for none. */
} LocalCopy;

void copy_init(LocalCopy *copy, Index *index, int number);
void copy_free(LocalCopy *copy, bool flush);

/* Waits without a CPU slot. */
void copy_take_turn(LocalCopy *copy);
void copy_end_turn(LocalCopy *copy);

/* The rest need the turn. The caller frees the folder's path. */
char *copy_folder(const LocalCopy *copy);
/* Opens the files, which must be those of the copy `id`. */
bool copy_open(LocalCopy *copy, Str id, Error *err);
/* Replaces any files by an empty shard, and opens that. */
bool copy_create(LocalCopy *copy, Str id, Error *err);
/* Both wait for its users to leave. */
void copy_step_down(LocalCopy *copy);
void copy_close(LocalCopy *copy, bool flush);
bool copy_remove_files(LocalCopy *copy, Error *err);
/* `failure` is copied, and may be NULL. */
void copy_set_failure(LocalCopy *copy, const Error *failure);
void copy_forget_install(LocalCopy *copy);
