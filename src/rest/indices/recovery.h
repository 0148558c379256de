/* How a copy came to serve, in the words of `_recovery`. */
#pragma once
#include "node/survey.h"
#include "rest/call.h"

typedef struct Progress {
    int64_t total, reused, recovered; /* The total is -1 until it is known. */
} Progress;

double progress_percent(Progress progress);

typedef struct Recovery {
    const CopyReport *report;
    const char *type, *stage;
    int64_t start_millis, stop_millis, millis; /* The first two are 0 until it starts or stops. */
    Str source_id;                             /* Empty unless it recovered from a peer. */
    const Member *source;                      /* NULL too if that has left. */
    Progress files, bytes, operations;
} Recovery;

typedef VEC(Recovery) Recoveries;

/* Of the indices that the call names, in their order. Honours `active_only`. */
bool rest_recoveries(RestCall *call, Recoveries *recoveries, Error *err);

#define RECOVERY_PARAMS "active_only detailed " REST_INDICES_PARAMS
