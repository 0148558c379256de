/* Moving existing indices into and out of data streams. */
#pragma once
#include "node/index/index.h"

typedef enum BackingVerb { BACKING_ADD, BACKING_REMOVE, BACKING_DELETE } BackingVerb;

typedef struct BackingAction {
    BackingVerb verb;
    Str stream, index;
} BackingAction;

typedef VEC(BackingAction) BackingActions;

/* Does all or nothing. */
bool node_modify_streams(Node *node, BackingActions actions, Error *err);
/* Turns an alias into a stream of its indices. */
bool node_migrate_to_stream(Node *node, Str alias, Error *err);
