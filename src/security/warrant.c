#include "security/warrant.h"
#include "base/clock.h"
#include "cluster/names.h"
#include "security/roles/compiled.h"

static bool permits(Warrant warrant, const ClusterState *state, NameUse use, Str name, Error *err)
{
    Need need = use == USE_TO_READ_DOCUMENTS ? NEED_READ : (Need)warrant.need;
    return need_is_of_cluster(need) || authorize_index(warrant.caller, state, need, name, err);
}

Warrant warrant_begin(const Caller *caller, Need need)
{
    static const NameJudge judge = {permits};
    return warrant_swap((Warrant){caller, caller ? &judge : NULL, need});
}

Warrant warrant_suspend(void)
{
    return warrant_swap((Warrant){0});
}

Warrant warrant_trust_names(void)
{
    Warrant trusting = warrant_now();
    trusting.judge = NULL;
    return warrant_swap(trusting);
}

void warrant_end_task(Task *task)
{
    Caller *caller = caller_retain(task->caller);
    Warrant outer = warrant_begin(caller, NEED_READ);
    task_end(task);
    warrant_swap(outer);
    caller_release(caller);
}

/* `scratch` is made only if it is needed. */
static bool expand(Str *name, Arena **scratch, Error *err)
{
    if (!str_starts_with(*name, STR("<")))
        return true;
    *scratch = *scratch ? *scratch : arena_create(NULL);
    return name_expand_dates(name, clock_epoch_millis(), *scratch, err);
}

bool warrant_check(const ClusterState *state, Need need, Str name, Error *err)
{
    const Caller *caller = warrant_now().caller;
    if (!caller)
        return true;
    Arena *scratch = NULL;
    bool ok = expand(&name, &scratch, err) && authorize_index(caller, state, need, name, err);
    arena_free(scratch);
    return ok;
}

static bool check_no_gain(const Caller *caller, const ClusterState *state, Str source, Str name,
                          Arena *scratch, Error *err)
{
    /* Set by set, or a narrow key could make a name by which its owner gains. */
    VEC_FOR_EACH(set, &caller->sets)
        if (role_set_needs_on(set, state, name) & ~role_set_needs_on(set, state, source))
            return caller_refuse(caller, err,
                                 ", who has more privileges on [%.*s] than on [%.*s], for which it "
                                 "would stand",
                                 STR_ARG(name), STR_ARG(source));
    return caller_read_limits(caller, state, source, scratch).len == 0 ||
           caller_refuse(caller, err,
                         ", who sees only part of [%.*s], and so may not give it the name [%.*s]",
                         STR_ARG(source), STR_ARG(name));
}

bool warrant_check_new_name(const ClusterState *state, Str source, Str name, Error *err)
{
    const Caller *caller = warrant_now().caller;
    if (!caller)
        return true;
    Arena *scratch = arena_create(NULL);
    bool ok = expand(&source, &scratch, err) && expand(&name, &scratch, err) &&
              authorize_index(caller, state, NEED_MANAGE_INDEX, source, err) &&
              authorize_index(caller, state, NEED_MANAGE_INDEX, name, err) &&
              check_no_gain(caller, state, source, name, scratch, err);
    arena_free(scratch);
    return ok;
}

bool warrant_check_aliases(const ClusterState *state, Str index, const Aliases *aliases, Error *err)
{
    VEC_FOR_EACH(alias, aliases)
        if (!warrant_check_new_name(state, index, alias->name, err))
            return false;
    return true;
}

bool warrant_check_restored_name(const ClusterState *state, Str source, Str name, Error *err)
{
    const Caller *caller = warrant_now().caller;
    const Needs showing = NEEDS_OF(NEED_READ) | NEEDS_OF(NEED_UPDATE_DOC);
    for (size_t i = 0; caller && !str_equals(source, name) && i < caller->sets.len; i++) {
        const RoleSet *set = &caller->sets.items[i];
        if (role_set_needs_on(set, state, name) & showing &&
            !role_set_reads_whole(set, state, source))
            return caller_refuse(caller, err,
                                 ", who may not read all of [%.*s], and so may not restore it as "
                                 "[%.*s]",
                                 STR_ARG(source), STR_ARG(name));
    }
    return true;
}

/* With `in_full`, entries that hide documents or fields do not count. */
static Needs needs_on_pattern(const RoleSet *set, Str pattern, bool in_full)
{
    Needs needs = 0;
    VEC_FOR_EACH(grant, &set->local)
        if (!(in_full && (grant->query || grant->field_security)) &&
            (grant->reaches_restricted || !pattern_reaches_restricted(pattern)) &&
            name_set_plainly_covers(&grant->names, pattern))
            needs |= grant->needs;
    return needs;
}

bool warrant_check_pattern(Need need, Str pattern, Error *err)
{
    const Caller *caller = warrant_now().caller;
    for (size_t i = 0; caller && i < caller->sets.len; i++)
        if (!(needs_on_pattern(&caller->sets.items[i], pattern, false) & NEEDS_OF(need)))
            return caller_refuse(caller, err,
                                 ", who does not have [manage] on all that the template's pattern "
                                 "[%.*s] matches",
                                 STR_ARG(pattern));
    return true;
}

bool warrant_check_future_alias(Str pattern, Str alias, Error *err)
{
    const Caller *caller = warrant_now().caller;
    bool is_known = !str_contains(alias, STR("{"));
    if (!warrant_check_pattern(NEED_MANAGE_INDEX, pattern, err) ||
        (is_known && !authorize_index(caller, NULL, NEED_MANAGE_INDEX, alias, err)))
        return false;
    for (size_t i = 0; caller && i < caller->sets.len; i++) {
        const RoleSet *set = &caller->sets.items[i];
        Needs by_alias = is_known ? role_set_needs_on(set, NULL, alias) : set->somewhere;
        if (by_alias & ~needs_on_pattern(set, pattern, true))
            return caller_refuse(caller, err,
                                 ", who may have more privileges on [%.*s] than on [%.*s], for "
                                 "which it would stand",
                                 STR_ARG(alias), STR_ARG(pattern));
    }
    return true;
}

const Aliases *warrant_visible_aliases(const ClusterState *state, Str holder,
                                       const Aliases *aliases, Arena *arena)
{
    if (name_is_permitted(state, USE_AS_REQUESTED, holder, NULL))
        return aliases;
    Aliases *visible = arena_new(arena, Aliases);
    VEC_FOR_EACH(alias, aliases)
        if (name_is_permitted(state, USE_AS_REQUESTED, alias->name, NULL))
            vec_push(arena, visible, *alias);
    return visible;
}

bool warrant_owns(const Caller *maker)
{
    const Caller *caller = warrant_now().caller;
    return !caller || str_equals(caller_owner(caller), caller_owner(maker));
}
