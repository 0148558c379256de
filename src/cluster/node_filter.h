/* Node filters, such as `_local`, `data-*` or `zone:west`. */
#pragma once
#include "cluster/members.h"

typedef VEC(const Member *) MemberList;

/* Each filter adds nodes, except that `ROLE:false` takes them away. No filter means all. `self` is
 * this node's id. The result is sorted by id. */
MemberList members_select(const Members *members, StrList filters, Str self, Arena *arena);
