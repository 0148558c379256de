#include "cluster/node_filter.h"

static bool is_named(const Members *members, const Member *member, Str filter, Str self)
{
    return str_is(filter, "_all") || str_equals(filter, member->id) ||
           (str_is(filter, "_local") && str_equals(member->id, self)) ||
           (str_is(filter, "_master") && member == members_leader(members)) ||
           str_matches_glob(member->name, filter) || str_matches_glob(member_host(member), filter);
}

/* Every node has both roles. */
static bool apply_pair(const Member *member, Str filter, bool selected)
{
    size_t colon = str_find(filter, ':');
    if (colon == STR_NOT_FOUND)
        return selected;
    Str key = str_slice(filter, 0, colon), value = str_skip(filter, colon + 1);
    if (str_is(key, "data") || str_is(key, "master"))
        return str_is(value, "true");
    VEC_FOR_EACH(attribute, &member->attributes)
        selected |=
            str_matches_glob(attribute->name, key) && str_matches_glob(attribute->value, value);
    return selected;
}

MemberList members_select(const Members *members, StrList filters, Str self, Arena *arena)
{
    MemberList list = {0};
    VEC_FOR_EACH(member, members) {
        bool selected = filters.len == 0;
        VEC_FOR_EACH(filter, &filters)
            selected =
                is_named(members, member, *filter, self) || apply_pair(member, *filter, selected);
        if (selected)
            vec_push(arena, &list, member);
    }
    return list;
}
