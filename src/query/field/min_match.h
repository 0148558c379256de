/* `minimum_should_match`: `2`, `-1`, `75%`, `-25%`, or conditions such as `2<-1 5<60%`. */
#pragma once
#include "query/weight/compound.h"

/* How many of `optional` clauses must match. An empty `spec` gives 0. False if it is malformed,
 * whatever `optional` is. */
bool min_match_resolve(Str spec, size_t optional, uint32_t *required);
/* weight_of_clauses, for a well-formed `spec`. */
Weight *weight_of_clauses_matching(Binding binding, const ClauseList *clauses, Str spec);
