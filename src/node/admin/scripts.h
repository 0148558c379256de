/* Stored scripts and search templates. Each is kept as `{"lang", "source"}`. */
#pragma once
#include "node/node.h"
#include "script/script.h"

/* Makes the node's stored scripts the ones that requests find. NULL for none. */
void node_serve_scripts(Node *node);
/* Held by `arena`. NULL when there is none. */
const Json *node_find_script(Node *node, Str id, Arena *arena);
bool node_put_script(Node *node, Str id, Str lang, Str source, Error *err);
bool node_delete_script(Node *node, Str id, Error *err);
