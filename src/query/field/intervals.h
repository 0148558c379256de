/* Queries on the range types. */
#pragma once
#include "query/weight/weight.h"

/* The documents with a range that has `spec->relation` to the bounds, at a constant score. */
Weight *bind_interval(Binding binding, const Field *field, const RangeSpec *spec, Error *err);
