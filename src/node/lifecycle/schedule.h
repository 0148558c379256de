/* What is to happen to an index and when, under its stream's lifecycle or its ILM policy. */
#pragma once
#include "cluster/groups.h"
#include "cluster/stream/lifecycle.h"
#include "node/index/index.h"

typedef enum Manager { MANAGER_NONE, MANAGER_STREAM, MANAGER_ILM } Manager;

#define NEVER INT64_MAX

typedef struct Schedule {
    Manager manager;
    const DataStream *stream;  /* Whose backing index it is, or NULL. */
    const Definition *policy;  /* NULL if it has none, or that does not exist. */
    const Json *rollover;      /* The conditions, or NULL. */
    int64_t retention_millis;  /* Or KEEP_FOREVER. */
    StreamLifecycle lifecycle; /* Zeroed unless the stream manages it. */
    /* What its age is counted from. NEVER for an index that is still being written. */
    int64_t origin_millis;
} Schedule;

/* Of an index with these settings. `stream` may be NULL. */
Manager manager_of(const DataStream *stream, const Settings *settings);
const char *manager_name(Manager manager);
bool schedule_of(Node *node, const ClusterState *state, const IndexMeta *meta, Arena *arena,
                 Schedule *schedule, Error *err);
bool schedule_has_aged(const Schedule *schedule, int64_t age_millis, int64_t now_millis);

/* A lifecycle as replies show it. */
typedef struct LifecycleView {
    bool with_retention; /* The effective one, under the global settings. */
    bool with_rollover;
} LifecycleView;

/* Replaces `*lifecycle`, unless it is NULL or null. */
bool lifecycle_describe(Node *node, const Json **lifecycle, LifecycleView view, Arena *arena,
                        Error *err);
/* Refuses cluster settings for the lifecycle that do not go together. */
bool lifecycle_check_settings(const Settings *settings, Arena *arena, Error *err);
