/* The shards that are read on this node, by direct calls. */
#pragma once
#include "node/search/holder/holder.h"

Holder *local_holder_create(Snapshot shards, const SearchOrder *order, Task *task, Arena *arena);
/* For a holder that did not take STEP_RANK itself, and whose `failed` or `picks` come from a peer:
 * checks those, and readies the shards that `step` needs. */
bool local_holder_resume(Holder *holder, HolderStep step, Error *err);
