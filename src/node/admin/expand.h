/* Keeps `index.number_of_replicas` in step with the nodes, where an index asks for that. */
#pragma once
#include "node/node.h"

/* A change of the metadata, so it may wait long. The caller tries again if any is still due. */
void node_expand_replicas(Node *node);
