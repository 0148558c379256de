/* The inside of a Cluster, for cluster.c and edit.c. */
#pragma once
#include "cluster/cluster.h"
#include "cluster/news.h"
#include <pthread.h>

struct Cluster {
    Arena *arena;
    Store *store;
    Str uuid, session;

    pthread_mutex_t news_lock; /* Held while news is read; guards the next three. */
    ClusterListener listener;
    StrMap known_indices;
    Error unreadable;

    pthread_mutex_t state_lock;
    pthread_cond_t advanced;
    ClusterState *state;
    _Atomic int64_t revision;
    int64_t lock_revision; /* Of the store's key `lock`; 0 while nobody has it. */
    bool lock_is_ours;
    bool has_left;

    pthread_mutex_t edit_lock; /* Guards the rest. */
    int64_t held_revision;     /* Of the key `lock` as this node took it; 0 if that failed, */
    Error lock_failure;        /* and then why. */
    int64_t edited_revision;
};

/* Also gives the revision that was waited for. */
bool cluster_commit_and_follow(Cluster *cluster, const StoreCommit *commit, int64_t *revision,
                               Error *err);
