/* What clients do to jobs. */
#pragma once
#include "node/node.h"

bool job_submit(Node *node, const Json *body, Str id, Error *err);
bool job_update(Node *node, Str id, Str part, const Json *body, Error *err);
/* A job that is running stops. */
bool job_delete(Node *node, Str id, Error *err);

typedef struct ConnectorRemoval {
    bool hard; /* Otherwise the record stays, marked as deleted and without its secrets. */
    bool with_jobs;
} ConnectorRemoval;

/* Also cancels the jobs that Trawl would run for it. */
bool connector_delete(Node *node, Str id, ConnectorRemoval removal, Error *err);
