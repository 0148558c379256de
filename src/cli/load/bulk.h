/* A batch of records, and its delivery through `_bulk` with retries. */
#pragma once
#include "base/vec.h"
#include "cli/load/report.h"
#include "http/client.h"

typedef struct Record {
    const char *file;
    size_t line; /* 0 if `file` says it all. */
    Str id;      /* Empty when the server is to choose one. */
    Str routing;
    Str json;
    int64_t version; /* To keep, if `has_version`. */
    bool has_version;
    bool is_of_stream; /* It was dumped from a data stream, which takes only `create`. */
} Record;

typedef struct BulkItem {
    const char *file;
    size_t line;
    size_t start, action_len, len; /* In the body. Equal actions mean the same id. */
    bool has_id;
} BulkItem;

/* Starts zeroed. */
typedef struct Bulk {
    Buf body;
    VEC(BulkItem) items;
    size_t rejected; /* Over all its deliveries. */
} Bulk;

typedef struct BulkTarget {
    Str path;
    int64_t retry_millis; /* How long the server may refuse everything with 429. */
    Report *report;
} BulkTarget;

void bulk_add(Bulk *bulk, const Record *record);
/* Reports each record as loaded or rejected and empties the batch, or fails. Among records with
 * one id, no retry puts an earlier over a later. */
bool bulk_deliver(Bulk *bulk, HttpClient *client, const BulkTarget *target, Error *err);
void bulk_free(Bulk *bulk);
