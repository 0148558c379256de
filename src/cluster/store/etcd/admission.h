/* Whether a node's folder and what etcd holds belong together. */
#pragma once
#include "cluster/store/etcd/contents.h"
#include "cluster/store/etcd/mirror.h"

/* Reads the contents for a starting node, and founds the cluster if this node may. ERR_NO_LEADER
 * and ERR_VERSION_CONFLICT are worth another try. `founding` starts zeroed, and lasts over them. */
bool admit_starting(EtcdLink *link, Mirror *mirror, Epoch *founding, int64_t deadline, Arena *arena,
                    Contents *contents, Error *err);

/* Whether a running node can go on from `seen` to `contents`, by their control keys. */
bool admission_holds(const Contents *contents, const Position *seen);
/* The same for contents with their keys, giving the reason. */
bool admit_running(EtcdLink *link, const Mirror *mirror, const Contents *contents,
                   const Position *seen, Error *err);
