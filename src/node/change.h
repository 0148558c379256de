/* A change to the metadata. One runs at a time. */
#pragma once
#include "node/node.h"

/* A change waits for the disk, so it holds no CPU slot. */
typedef struct Change {
    Node *node;
    bool held_slot;
    Arena *scratch;
    const ClusterState *state;
} Change;

Change change_begin(Node *node);
void change_end(Change *change);
