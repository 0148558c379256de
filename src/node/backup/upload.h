/* One shard into a repository, by the node of its primary. */
#pragma once
#include "node/backup/run.h"
#include "node/shard_name.h"

typedef struct Upload {
    ShardName shard;
    bool awaits_primary;     /* If it has none at first. */
    StoredFiles borrowed;    /* Which the repository has, and the run has claimed. */
    int64_t mapping_version; /* That the run knows. The reply may raise it, and then sets `meta`. */
    Str meta;
    SavedShard saved;
} Upload;

/* Follows the primary if it moves. Without a CPU slot; the results are in `arena`. */
bool upload_shard(Run *run, Upload *upload, Arena *arena, Error *err);

extern const PeerAction backup_upload_action;
