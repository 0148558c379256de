/* Brings a connector into line with the command's arguments, and starts its job. */
#pragma once
#include "cli/api.h"

typedef struct SyncSession {
    const Arguments *arguments;
    Arena *arena;
    HttpClient *client;
    const char *index, *connector_id;
    Str connector_path;
    Str job_id, job_path; /* Empty until a job has started. */
    bool dry_run;
    bool created;               /* The connector is this command's. */
    int status;                 /* Of the last reply. */
    int64_t expected_documents; /* 0 if unknown. */
} SyncSession;

/* `body` may be empty. The reply is in `arena`. NULL on failure. */
const Json *session_call(SyncSession *session, Arena *arena, const char *method, Str target,
                         Str body, Error *err);
bool session_start_job(SyncSession *session, Error *err);
/* Removes the records that it has made: after a dry run, or if no job could start. */
bool session_clean_up(SyncSession *session, Error *err);
