/* Asks the nodes that hold copies of some indices to look after each copy and to report on it, with
 * one call for each node. */
#pragma once
#include "base/task.h"
#include "cluster/state.h"
#include "node/index/index.h"
#include "node/monitor/field_sizes.h"
#include "shard/segment_list.h"

/* Done in this order. With none, a copy only says whether it works, and how it was opened. */
typedef enum SurveySteps {
    SURVEY_REFRESH = 1 << 0,
    SURVEY_MERGE = 1 << 1, /* Of copies in sync only, like the flush. */
    SURVEY_FLUSH = 1 << 2,
    SURVEY_FIGURES = 1 << 3,
    SURVEY_SEGMENTS = 1 << 4,
    SURVEY_TIMESTAMP = 1 << 5,
    SURVEY_ALL_STEPS = (1 << 6) - 1,
} SurveySteps;

typedef struct SurveyRequest {
    unsigned steps;
    int max_segments; /* These two are as for shard_force_merge. */
    bool only_expunge_deletes;
    StrList groups; /* Patterns for the groups of searches to report. */

    bool primaries_only;
    Str only_node; /* Empty for all. */
} SurveyRequest;

/* All are int64, so that they add up as an array. */
typedef struct CopyFigures {
    ShardStats shard;
    int64_t searches, search_millis, open_contexts;
    int64_t global_checkpoint;
    int64_t open_millis, idle_millis; /* Since it began to serve, and since its last search. */
} CopyFigures;

void copy_figures_add(CopyFigures *total, const CopyFigures *more);

typedef struct GroupTally {
    Str name;
    SearchTally tally;
} GroupTally;

typedef struct CopyReport {
    const IndexMeta *meta;
    int number;
    const ShardRoute *route;
    const Copy *copy;
    const Member *member; /* NULL if its node has left, which is a failure. */
    bool primary;

    const Error *failure; /* If set, only `opening` may be known. */
    ShardOpening opening;
    CopyFigures figures;
    VEC(GroupTally) groups;
    FieldSizes field_sizes[SIZE_KINDS];
    SegmentSummaries segments;
    /* In milliseconds, as of the last refresh; 0 for none. It may be a deleted document's. */
    int64_t newest_timestamp;
} CopyReport;

/* In sync, and it answered. */
static inline bool report_is_sound(const CopyReport *report)
{
    return report->copy->in_sync && !report->failure;
}

/* A replica that is recovering or gone is not expected to answer. */
static inline bool report_has_failed(const CopyReport *report)
{
    return report->failure && (report->primary || (report->copy->in_sync && report->member));
}

typedef struct CopyReports {
    CopyReport *items;
    size_t len;
} CopyReports;

typedef struct IndexSurvey {
    const IndexMeta *meta;
    const RouteTable *routes;
    CopyReports *shards; /* By number. */
    CopyReports copies;  /* The same, end to end. */
} IndexSurvey;

typedef struct Survey {
    const ClusterState *state; /* That chose the copies. */
    IndexSurvey *items;        /* In the order asked for, without any that was deleted meanwhile. */
    size_t len;
    CopyReports copies; /* Of all of them, end to end. */
} Survey;

/* `task` may be NULL. The result is held by `arena`. No copy may be held during the call. */
Survey node_survey(Node *node, IndexMetaList indices, const SurveyRequest *request, Task *task,
                   Arena *arena);
/* Of every index, hidden and closed ones included. */
Survey node_survey_all(Node *node, const SurveyRequest *request, Task *task, Arena *arena);
/* The figures of an index's primaries, by number. Fails if any is missing; that one's are zero. */
bool node_survey_primaries(Node *node, const IndexMeta *meta, Arena *arena, CopyFigures **figures,
                           Error *err);
/* Fails with the first failure of a copy that should have answered. */
bool survey_check(const Survey *survey, Error *err);
