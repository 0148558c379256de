/* Keys and their revisions, in memory and in a folder of this node's disk. One thread at a time.
 *
 * The file `journal-N` is a log (shard/wal.h) whose first record holds all keys, and each later one
 * a change. When it has grown long, or a sync has failed, the next file takes over.
 *
 *   record = varint format, varint revision, entry*
 *   entry  = string key, varint revision (0 for a removal), string value */
#pragma once
#include "cluster/store/store.h"
#include "shard/wal.h"

typedef struct Journal Journal;

Journal *journal_open(const char *folder, Error *err);
/* Reads what journal_open would, and changes nothing; the result takes no records. `path` becomes
 * the file that counts or that failed, if there is one. */
Journal *journal_inspect(const char *folder, Arena *arena, const char **path,
                         WalCondition *condition, Error *err);
void journal_close(Journal *journal);

int64_t journal_revision(const Journal *journal);
/* These point into the journal, until its next change. */
const StoreEntry *journal_find(const Journal *journal, Str key);
StoreEntries journal_entries(const Journal *journal, Arena *arena);

/* Makes the changes durably, or not at all. Leased keys are kept in memory only. */
bool journal_record(Journal *journal, const StoreNews *news, Error *err);
/* The next start might find a change that was reported as failed. Any success ends the doubt. */
bool journal_in_doubt(const Journal *journal);
