/* The server applies a template to anyone's new indices, so its aliases and its lifecycle need the
 * privileges that giving them by hand would. These check the thread's caller. */
#pragma once
#include "cluster/template/catalog.h"

/* `added` is already in the catalog. */
bool template_check_reach(const Catalog *catalog, DefinitionKind kind, const Definition *added,
                          Arena *arena, Error *err);
/* For a change to an ILM policy that templates may name. */
bool templates_check_policy_reach(const Catalog *catalog, Str policy, Arena *arena, Error *err);
