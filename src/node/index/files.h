/* The folders of indices: DATA/indices/UUID/N holds this node's copy of shard N. */
#pragma once
#include "cluster/state.h"
#include "node/index/index.h"

/* The caller frees the result. */
char *shard_folder(const Node *node, Str uuid, int number);
/* A failure is logged. */
void index_remove_files(Node *node, Str uuid);

/* Makes an index's primary here, empty, before the cluster knows of it, and enters that in `draft`.
 * With `exists`, index_build_aside has made it. */
bool index_prepare_primary(Node *node, int number, bool exists, ShardRoute *draft, Arena *arena,
                           Error *err);

/* Makes the folder of an index that the cluster does not know yet. The next start clears it away.
 */
bool index_begin_files(Node *node, Str uuid, Error *err);
/* An index that is in no list, with all its shards open here for shard_write. The next start clears
 * it away. The caller releases it, having set `deleted` if it is of no use. */
Index *index_build_aside(Node *node, const IndexMeta *meta, Error *err);
/* Just before the cluster learns of it: from now on a start leaves it alone. */
bool index_keep_files(Node *node, Str uuid, Error *err);

/* At the start: removes the folders of deleted and unfinished indices, and reports other strays. */
bool node_tidy_index_folders(Node *node, const ClusterState *state, Error *err);
