/* Registering, verifying and removing repositories. All without a CPU slot. */
#pragma once
#include "node/backup/repository/repository.h"
#include "node/transport/transport.h"

/* One that fails to verify is not registered. */
bool repositories_put(Node *node, Str name, const Json *body, bool verifies, Task *task,
                      Error *err);
/* The blobs stay. */
bool repositories_delete(Node *node, StrList patterns, Error *err);
/* Sorted by name. No pattern means all, and a missing name is refused. */
bool repositories_select(const ClusterState *state, StrList patterns, Arena *arena, StrList *names,
                         Error *err);
/* Whether each of `members` reaches the same place. */
bool repository_verify(const Repository *repository, const Members *members, Error *err);

extern const PeerAction backup_verify_action;
