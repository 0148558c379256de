/* What a query says about an index's routing field. */
#pragma once
#include "cluster/index_meta.h"

typedef VEC(Str) RoutingValues;

/* True if the query, which has parsed, can match only documents with certain routing values. Those
 * are then appended. A form that is not known here rules nothing out. */
bool implied_routing(const IndexMeta *meta, const Json *query, Arena *arena, RoutingValues *values);
