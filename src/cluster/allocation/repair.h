/* Gives a shard the copies that its index asks for, on nodes where they may be. Each of these needs
 * an active primary, which they never drop, so no acknowledged write depends on what they do. */
#pragma once
#include "cluster/allocation/layout.h"

/* Takes the next step of each move: a handover, dropping the source, or calling it off. */
void shard_advance_moves(Layout *layout, ShardLayout *shard);

/* These return false if something has to wait for other recoveries. */

/* Adds and drops copies. `overdue` has a flag for each seat: its node is no longer waited for. It
 * may be NULL. */
bool shard_fit_copies(Layout *layout, ShardLayout *shard, const bool *overdue);
/* Moves a copy that the rules do not let remain. */
bool shard_evict(Layout *layout, ShardLayout *shard);
