/* Named blobs in two flat folders, on a file system or in a bucket. A store serves one task, from
 * any threads. Its calls wait for a disk or a socket, so make them without a CPU slot.
 *
 * A blob appears whole or not at all, and every later call on any machine sees a finished put or
 * removal. */
#pragma once
#include "base/settings.h"
#include "base/task.h"
#include "base/vec.h"

typedef struct Node Node;

typedef enum BlobFolder { FOLDER_SNAPSHOTS, FOLDER_DATA, FOLDER_COUNT } BlobFolder;

static inline const char *blob_folder_name(BlobFolder folder)
{
    return folder == FOLDER_DATA ? "data" : "snapshots";
}

/* Ends the name of what a put that was cut short may leave. */
#define BLOB_LEFTOVER_SUFFIX ".tmp"

typedef struct Blob {
    Str name;
    int64_t size;
} Blob;

typedef VEC(Blob) Blobs;

/* Takes each byte once, in order. */
typedef bool (*BlobSink)(void *context, Str data, Error *err);

typedef struct BlobStore BlobStore;

typedef struct BlobStoreType {
    const char *name;
    SettingTable settings;      /* Beside those of every repository. */
    const char *const *secrets; /* The names of those that are sealed; NULL-terminated. */
    /* It lives in the task's arena, and borrows `settings`. NULL on failure. */
    BlobStore *(*open)(Node *node, const Settings *settings, bool readonly, Task *task, Error *err);
    /* In no order. */
    bool (*list)(BlobStore *store, BlobFolder folder, Arena *arena, Blobs *blobs, Error *err);
    /* ERR_NOT_FOUND if there is none. */
    bool (*get)(BlobStore *store, BlobFolder folder, Str name, BlobSink sink, void *context,
                Error *err);
    /* Durable. */
    bool (*put)(BlobStore *store, BlobFolder folder, Str name, Str content, Error *err);
    /* One that is absent is no failure. Durable in FOLDER_SNAPSHOTS. */
    bool (*remove)(BlobStore *store, BlobFolder folder, Str name, Error *err);
} BlobStoreType;

struct BlobStore {
    const BlobStoreType *type;
};

extern const BlobStoreType fs_store_type, s3_store_type;
