/* `prefix`, `wildcard`, `regexp` and `fuzzy`, which `span_multi` looks into. */
#pragma once
#include "query/types/text/options.h"

typedef struct PatternQuery {
    Query base;
    Str field;
    const Json *value;
    Str flags;
    int flags_value, max_states;
    Pattern pattern;
} PatternQuery;

/* NULL for a query of another type. */
const PatternQuery *query_as_pattern(const Query *query);
