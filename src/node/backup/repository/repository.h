/* A registered repository, opened for one task. Its definition is
 * {type, settings, sealed: {name of a secret setting: sealed text}}. */
#pragma once
#include "codec/transfer.h"
#include "node/backup/store/store.h"
#include "node/node.h"

typedef struct Repository {
    Str name, definition;
    Node *node;
    Task *task;
    BlobStore *store;
    bool readonly;
    int64_t upload_rate, download_rate; /* Bytes a second for each node; 0 or less for any. */
} Repository;

/* The definition that a request's body asks for, with its secrets sealed. */
bool repository_define(Node *node, Str name, const Json *body, Arena *arena, Str *definition,
                       Error *err);
/* These work without a CPU slot. The second is for one whose first two members are set. */
bool repository_open(Repository *repository, Node *node, Str name, Task *task, Error *err);
bool repository_connect(Repository *repository, Node *node, Task *task, Error *err);
/* Those two members. */
void transfer_repository(Transfer *t, Repository *repository);

bool repository_check_writable(const Repository *repository, Error *err);
bool error_repository_missing(Error *err, Str name);

/* The store's calls. The listing is sorted by name. */
bool repository_list(const Repository *repository, BlobFolder folder, Arena *arena, Blobs *blobs,
                     Error *err);
bool repository_get(const Repository *repository, BlobFolder folder, Str name, BlobSink sink,
                    void *context, Error *err);
bool repository_has(const Repository *repository, BlobFolder folder, Str name, bool *exists,
                    Error *err);
bool repository_put(const Repository *repository, BlobFolder folder, Str name, Str content,
                    Error *err);
bool repository_remove(const Repository *repository, BlobFolder folder, Str name, Error *err);
/* NULL when there is none. */
const Blob *listing_find(const Blobs *listing, Str name);
/* Names a blob that is not what was written. `fault` may point into `err`. */
bool error_blob_damaged(const Repository *repository, BlobFolder folder, Str name,
                        const char *fault, Error *err);
