/* Storing and removing templates. */
#pragma once
#include "cluster/template/catalog.h"
#include "node/index/index.h"

/* With `only_new`, refuses to replace one. */
bool node_put_template(Node *node, const Template *template, bool only_new, Error *err);
/* `names` may hold wildcards. */
bool node_delete_templates(Node *node, DefinitionKind kind, StrList names, Error *err);
