#include "security/loans.h"
#include "security/roles/compiled.h"

static Str filter_of(const Alias *alias)
{
    return alias->filter ? alias->filter->text : STR("");
}

static bool grants_reading(const RoleSet *set, Str name)
{
    VEC_FOR_EACH(grant, &set->local)
        if (grant->needs & NEEDS_OF(NEED_READ) && grant_has(grant, name))
            return true;
    return false;
}

void loans_add(Loans *loans, const Caller *caller, const ClusterState *state, Str index,
               Arena *arena)
{
    const Aliases *aliases = aliases_of_index(state, index);
    if (!caller || aliases->len == 0)
        return;
    VEC_FOR_EACH(set, &caller->sets) {
        if (role_set_reads_whole(set, state, index))
            continue;
        VEC_FOR_EACH(alias, aliases)
            if (grants_reading(set, alias->name))
                vec_push(arena, loans,
                         (Loan){arena_copy_str(arena, index), arena_copy_str(arena, alias->name),
                                arena_copy_str(arena, filter_of(alias))});
    }
}

bool loans_check(const Loans *loans, const Caller *caller, const ClusterState *state, Error *err)
{
    VEC_FOR_EACH(loan, loans) {
        const Alias *alias = aliases_find(aliases_of_index(state, loan->index), loan->alias);
        bool stands = alias && (!alias->filter || str_equals(filter_of(alias), loan->filter));
        if (caller && !stands && cluster_state_index(state, loan->index))
            return caller_refuse(caller, err,
                                 ", whose alias [%.*s] has changed since this search began: start "
                                 "it again",
                                 STR_ARG(loan->alias));
    }
    return true;
}
