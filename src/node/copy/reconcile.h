/* Makes this node's copy of a shard what the shard's route says: open or gone, primary or not. */
#pragma once
#include "node/index/internal.h"

/* With the copy's turn. */
void copy_reconcile(LocalCopy *copy);
/* In the background. The caller holds the index. */
void copy_reconcile_soon(LocalCopy *copy);
/* At the next node_retry_copies. Takes no lock. */
void copy_reconcile_later(LocalCopy *copy);
void node_retry_copies(Node *node);

/* Commits a draft of the copy's route. */
bool copy_commit_route(const LocalCopy *copy, const ShardRoute *draft, Error *err);
