/* Taking a snapshot. All without a CPU slot. */
#pragma once
#include "node/backup/request.h"
#include "node/backup/run.h"

typedef struct Taking Taking;

/* These check the request and reserve the name. They copy what they are given, and must be followed
 * by one of the two ways to finish. NULL on failure. */
Taking *backup_begin(Node *node, Str repository, Str name, const BackupRequest *request, Str policy,
                     Error *err);
/* Of some indices of the backup `source`. No data is copied. */
Taking *backup_begin_clone(Node *node, Str repository, Str name, Str source, StrList indices,
                           Error *err);

/* A partial backup is no failure. `summary` is in `arena`. */
bool backup_finish(Taking *taking, Arena *arena, Backup *summary, Error *err);
void backup_finish_in_background(Taking *taking);
