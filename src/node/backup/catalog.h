/* Listing and deleting a repository's backups, those under way included. Without a CPU slot.
 *
 * Patterns are names, ids, globs and exclusions. */
#pragma once
#include "node/backup/repository/format.h"
#include "node/backup/repository/repository.h"

#define BACKUPS_UNDER_WAY "_current"

/* Their summaries, oldest first, in the task's arena. */
bool backups_list(Node *node, Str repository, StrList patterns, Task *task, BackupList *backups,
                  Error *err);
/* They no longer exist on return. With `waits`, neither do the blobs that only they named. A
 * missing name is refused. */
bool backups_delete(Node *node, Str repository, StrList patterns, bool waits, Error *err);
