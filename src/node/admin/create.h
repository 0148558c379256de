/* Creating indices, under the templates. */
#pragma once
#include "cluster/template/recipe.h"
#include "node/index/index.h"

typedef struct Change Change;

/* Refuses a name that an index, an alias or a data stream has. */
bool change_check_name(const Change *change, Str name, Error *err);
/* Adds an index to a change. `name` may hold date math. NULL on failure. */
IndexMeta *change_create_index(Change *change, Str name, const IndexRecipe *request, Error *err);
/* The same with a complete recipe, to which no template is added. */
IndexMeta *change_create_exactly(Change *change, Str name, const IndexRecipe *recipe, Error *err);

/* The result is held by `arena`. */
const IndexMeta *node_create_index(Node *node, Str name, const IndexRecipe *request, Arena *arena,
                                   Error *err);
/* The same under no template. */
const IndexMeta *node_create_exactly(Node *node, Str name, const IndexRecipe *recipe, Arena *arena,
                                     Error *err);
/* Creates a hidden index for the server's own records, under no template, unless it is there. */
bool node_ensure_own_index(Node *node, Str name, const char *mappings, Arena *arena, Error *err);
/* For a write to a missing index or data stream, if the cluster's settings and the templates allow
 * it. Does nothing if the name has been taken meanwhile. */
bool node_auto_create_index(Node *node, Str name, Error *err);
/* Refuses as that would, but creates nothing. */
bool node_may_auto_create_index(Node *node, Str name, Error *err);
