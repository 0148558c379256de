/* A node's copy of the unleased keys, in the journal that would be its file store. One more key
 * there says how far it has come, and marks the folder as part of a cluster. One thread at a time.
 */
#pragma once
#include "cluster/store/etcd/position.h"
#include "cluster/store/journal.h"

typedef struct Mirror Mirror;

Mirror *mirror_open(const char *folder, Error *err);
void mirror_close(Mirror *mirror);
const char *mirror_folder(const Mirror *mirror);
/* Names this folder's commits. */
const char *mirror_writer(const Mirror *mirror);
/* As it was found. NULL if the folder has never been in a cluster. */
const Position *mirror_position(const Mirror *mirror);
/* These point into the mirror, until it is saved. The id's `ptr` is NULL if there is none. */
StoreEntries mirror_entries(const Mirror *mirror, Arena *arena);
Str mirror_cluster_id(const Mirror *mirror);

/* Copies the changes, for the next save. */
void mirror_note(Mirror *mirror, const StoreNews *news);
bool mirror_is_behind(const Mirror *mirror);
/* Durable. After a failure the changes stay noted. A NULL `position` takes the mark off. */
bool mirror_save(Mirror *mirror, const Position *position, Error *err);

/* For a single node, which must not take a mirror for its own store. */
bool journal_check_not_mirror(const Journal *journal, const char *folder, Error *err);
