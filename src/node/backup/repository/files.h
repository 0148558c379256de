/* Moving one file to or from a repository, in checksummed pieces. All without a CPU slot. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"
#include "segment/file.h"

/* Stores `content` under a new name of this run. `stored` comes with its id. If the content is that
 * of a `segment`, each part is verified as it goes. */
bool stored_file_write(const Repository *repository, Str run, Str content,
                       const SegmentFile *segment, Arena *arena, StoredFile *stored, Error *err);

/* Takes a file a block at a time. Nothing may be trusted before the read has succeeded. A file
 * with changed bytes is marked as damaged, if the repository can be written. */
typedef bool (*BlockSink)(void *context, uint64_t offset, Str block, Error *err);
bool stored_file_read(const Repository *repository, const StoredFile *stored, BlockSink sink,
                      void *context, Error *err);

/* Reads it to no end, and takes back a mark that `listing` has if it is sound. */
bool stored_file_verify(const Repository *repository, const StoredFile *stored,
                        const Blobs *listing, Error *err);

/* Whether a listing of FOLDER_DATA has all its pieces, at their sizes, and no mark. */
bool stored_file_seems_sound(const StoredFile *stored, const Blobs *listing);
