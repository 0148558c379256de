/* Evens out the nodes: first by the copies of each index, then by all copies, then by primaries.
 *
 * Each step lowers the sum of the squares of one of these counts and leaves the earlier sums as
 * they are, so the steps come to an end and none is ever undone. */
#pragma once
#include "cluster/allocation/layout.h"

void layout_balance(Layout *layout);
/* Whether moving a copy of the focused index would be such a step. */
bool balance_gains(const Layout *layout, const Host *from, const Host *to);
