/* `index.auto_expand_replicas`: a number of replicas that follows the number of nodes. */
#pragma once
#include "cluster/state.h"

/* Checks the range, and brings `index.number_of_replicas` within it. */
bool expansion_clamp(Settings *settings, Arena *arena, Error *err);
/* Gives them to metadata that is not yet shared. */
void expansion_apply(IndexMeta *meta, const Members *members, const Settings *settings,
                     Arena *arena);
/* The indices that have another number. */
IndexMetaList expansion_due(const ClusterState *state, const Settings *settings, Arena *arena);
