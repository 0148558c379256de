/* The metrics that are read from a node's answer to `_nodes/stats`. */
#pragma once
#include "rest/prometheus/exposition.h"
#include "json/json.h"

#define EXPOSED_SECTIONS                                                                           \
    "indices os process thread_pool fs transport http breaker indexing_pressure discovery ingest " \
    "allocations"

void expose_node_figures(Exposition *page, const Json *stats, Arena *arena);
