/* Opens a path only if it really lies under one of some folders. The check is made on the open
 * descriptor, so no symbolic link can be swapped in after it. Any thread may call these. */
#pragma once
#include "base/arena.h"
#include <sys/stat.h>

typedef struct AllowedPaths AllowedPaths;

/* `setting` names the list of `roots` in errors. `data_folder` is refused even under a root. Links
 * in both are resolved now, and a root that does not exist allows nothing. */
const AllowedPaths *allowed_paths_create(Arena *arena, const char *setting, StrList roots,
                                         Str data_folder);

/* Returns a read-only descriptor for the caller to close, or -1. `type` is S_IFREG or S_IFDIR;
 * anything else at `path`, such as a FIFO or a device, is refused without being opened. `real` may
 * be NULL, and else gets the path without links, terminated and in `arena`.
 *
 * ERR_FORBIDDEN says that the path is not allowed, whether or not it exists, and how to allow it.
 * ERR_NOT_FOUND says that it leads to nothing of that type. */
int allowed_path_open(const AllowedPaths *allowed, const char *path, mode_t type, Arena *arena,
                      Str *real, Error *err);
/* The same checks, for a library that opens `real` itself and must then follow no link. Closing a
 * readable descriptor would release every lock that this process holds on the file. */
bool allowed_path_resolve(const AllowedPaths *allowed, const char *path, mode_t type, Arena *arena,
                          Str *real, Error *err);

/* For a walk below an allowed folder that follows no links, which must only avoid this one. */
bool allowed_paths_is_data_folder(const AllowedPaths *allowed, const struct stat *folder);
