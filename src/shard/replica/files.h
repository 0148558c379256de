/* Bringing a copy's folder into line with its primary's. The copy is closed meanwhile. */
#pragma once
#include "base/file.h"
#include "shard/manifest.h"
#include "shard/shard.h"

/* Undoes the operations after `seq_no`. Fails with ERR_NOT_FOUND if the manifest has any. */
bool shard_rewind(const char *path, int64_t seq_no, Error *err);
/* Makes the files those of another copy's id. */
bool shard_rename_copy(const char *path, Str copy_id, Error *err);

/* A primary's manifest and its segments, readable whatever is merged meanwhile. */
typedef struct ShardFiles {
    Manifest manifest;
    File *segments; /* In the manifest's order. */
} ShardFiles;

/* They go with the arena. */
bool shard_hold_files(Shard *shard, Arena *arena, ShardFiles *files, Error *err);

/* Empties the folder, except for sound segments that `manifest` names; `lacking` is set for the
 * others. From here until the end, the folder holds no shard. */
bool shard_install_begin(const char *path, const Manifest *manifest, bool *lacking, Error *err);
/* Pieces of a segment come in order. */
bool shard_install_piece(const char *path, uint64_t segment_id, uint64_t offset, Str bytes,
                         Error *err);
/* Verifies and syncs the segments, and makes a shard of them with an empty log. */
bool shard_install_end(const char *path, const Manifest *manifest, Str copy_id, Error *err);
