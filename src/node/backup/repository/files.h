/* Moving one file to or from a repository, in checksummed pieces. All without a CPU slot. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"
#include "segment/file.h"

/* Stores `content` under a new name of this run. `stored` comes with its id. If the content is that
 * of a `segment`, each part is verified as it goes. */
bool stored_file_write(const Repository *repository, Str run, Str content,
                       const SegmentFile *segment, Arena *arena, StoredFile *stored, Error *err);

/* Takes a file a block at a time. Nothing may be trusted before the read has succeeded. */
typedef bool (*BlockSink)(void *context, uint64_t offset, Str block, Error *err);
bool stored_file_read(const Repository *repository, const StoredFile *stored, BlockSink sink,
                      void *context, Error *err);

/* Whether a listing of FOLDER_DATA has all its pieces, at their sizes. */
bool stored_file_is_listed(const StoredFile *stored, const Blobs *listing);
