/* Exact values and ranges of one named field, whatever its type. An unmapped field matches
 * nothing. */
#pragma once
#include "query/weight/weight.h"

/* `field` is NULL when unmapped. Refuses a field that cannot be searched. */
bool bind_field(Binding binding, Str name, const Field **field, Error *err);
/* Passes on a weight. For NULL, words the error as a failure to bind or, if `lenient` and the value
 * was at fault, gives a weight that matches nothing. */
Weight *bind_outcome(Binding binding, Weight *weight, bool lenient, Error *err);

Weight *bind_value(Binding binding, const Field *field, const Json *value, Error *err);
/* Any of an array of values, at a constant score. */
Weight *bind_any_value(Binding binding, const Field *field, const Json *values, Error *err);
Weight *bind_range(Binding binding, const Field *field, RangeSpec spec, Error *err);
/* `pattern` names fields or objects, and may hold `*`. */
Weight *bind_exists(Binding binding, Str pattern, Error *err);

/* `_index` is stored nowhere: a query on it matches a whole shard or none of it. */
static inline bool is_index_field(Str name)
{
    return str_equals(name, STR("_index"));
}

/* `pattern` may hold `*`. */
Weight *bind_index_name(Binding binding, Str pattern);
