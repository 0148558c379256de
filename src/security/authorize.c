/* The decisions of caller.h. */
#include "cluster/groups.h"
#include "security/roles/compiled.h"

static bool refuse(const Caller *caller, Need need, Str name, Error *err)
{
    if (!err)
        return false;
    const PrivilegeTable *table = privileges_for(need);
    Buf text = {0};
    if (name.ptr)
        buf_format(&text, " on %sindices [%.*s]", name_is_restricted(name) ? "restricted " : "",
                   STR_ARG(name));
    buf_format(&text, ", this action is granted by the %s privileges [", table->kind);
    size_t start = text.len;
    VEC_FOR_EACH(privilege, table)
        if (privilege->needs & NEEDS_OF(need))
            buf_format(&text, "%s%s", text.len > start ? "," : "", privilege->name);
    caller_refuse(caller, err, "%.*s]", STR_ARG(buf_str(&text)));
    buf_free(&text);
    return false;
}

bool authorize_cluster(const Caller *caller, Need need, Error *err)
{
    if (need == NEED_UNDECLARED)
        return err && error_set(err, ERR_FORBIDDEN, "the action declares no privilege");
    if (!caller || need == NEED_LOGIN)
        return true;
    VEC_FOR_EACH(set, &caller->sets)
        if (!((set->cluster | set->somewhere) & NEEDS_OF(need)))
            return refuse(caller, need, STR_NONE, err);
    return true;
}

/* An index, with the other names by which a grant may reach it. */
typedef struct Subject {
    Str name;
    const DataStream *stream;
} Subject;

static Subject subject_of(const ClusterState *state, Str name)
{
    return (Subject){name, state ? cluster_state_owner(state, name) : NULL};
}

static bool covers(const IndexGrant *grant, Subject subject)
{
    return grant_has(grant, subject.name) ||
           (subject.stream && grant_has(grant, subject.stream->name));
}

/* Stops looking once it has all that is `wanted`. */
static Needs needs_among(const RoleSet *set, Subject subject, Needs wanted)
{
    Needs missing = wanted;
    for (size_t i = 0; missing && i < set->local.len; i++)
        if (set->local.items[i].needs & missing && covers(&set->local.items[i], subject))
            missing &= ~set->local.items[i].needs;
    return wanted & ~missing;
}

Needs role_set_needs_on(const RoleSet *set, const ClusterState *state, Str name)
{
    return needs_among(set, subject_of(state, name), ~(Needs)0);
}

Needs caller_needs_on(const Caller *caller, const ClusterState *state, Str name)
{
    Needs needs = ~(Needs)0;
    VEC_FOR_EACH(set, &caller->sets)
        needs &= role_set_needs_on(set, state, name);
    return needs;
}

bool role_set_reads_whole(const RoleSet *set, const ClusterState *state, Str index)
{
    Subject subject = subject_of(state, index);
    VEC_FOR_EACH(grant, &set->local)
        if (grant->needs & NEEDS_OF(NEED_READ) && !grant->query && !grant->field_security &&
            covers(grant, subject))
            return true;
    return false;
}

bool authorize_index(const Caller *caller, const ClusterState *state, Need need, Str name,
                     Error *err)
{
    if (!caller)
        return true;
    Subject subject = subject_of(state, name);
    VEC_FOR_EACH(set, &caller->sets)
        if (!needs_among(set, subject, NEEDS_OF(need)))
            return refuse(caller, need, name.ptr ? name : STR(""), err);
    return true;
}

const Aliases *aliases_of_index(const ClusterState *state, Str index)
{
    static const Aliases none;
    size_t position = cluster_state_position(state, index);
    return position == SIZE_MAX ? &none : cluster_state_aliases(state, position);
}

bool authorize_reading(const Caller *caller, const ClusterState *state, Str index, Error *err)
{
    if (authorize_index(caller, state, NEED_READ, index, NULL))
        return true;
    const Aliases *aliases = aliases_of_index(state, index);
    VEC_FOR_EACH(alias, aliases)
        if (authorize_index(caller, state, NEED_READ, alias->name, NULL))
            return true;
    return refuse(caller, NEED_READ, index, err);
}

/* False if it has no limits at all. */
static bool add_limited(ReadGrants *grants, const IndexGrant *grant, const Json *alias_filter,
                        Arena *arena)
{
    if (!grant->query && !grant->field_security && !alias_filter)
        return false;
    vec_push(arena, grants,
             (ReadGrant){grant->query ? grant->query : alias_filter, grant->field_security,
                         grant->query ? alias_filter : NULL, 0});
    return true;
}

/* False if an entry meets `need` with no limits. */
static bool gather_for(Need need, const RoleSet *set, Subject subject, const Aliases *aliases,
                       ReadGrants *grants, Arena *arena)
{
    VEC_FOR_EACH(grant, &set->local) {
        if (!(grant->needs & NEEDS_OF(need)))
            continue;
        if (covers(grant, subject)) {
            if (!add_limited(grants, grant, NULL, arena))
                return false;
            continue;
        }
        VEC_FOR_EACH(alias, aliases)
            if (grant_has(grant, alias->name) && !add_limited(grants, grant, alias->filter, arena))
                return false;
    }
    return true;
}

/* False if the set has no limits. Even without `read`, an update shows a document and a mapping its
 * fields, so the entries that show the most are those that count. */
static bool gather_limits(const RoleSet *set, Subject subject, const Aliases *aliases,
                          ReadGrants *grants, Arena *arena)
{
    static const Need showing[] = {NEED_READ, NEED_UPDATE_DOC, NEED_DISCOVER};
    for (size_t i = 0; i < COUNT_OF(showing) && grants->len == 0; i++)
        if (!gather_for(showing[i], set, subject, aliases, grants, arena))
            return false;
    return grants->len > 0;
}

ReadLimits caller_read_limits(const Caller *caller, const ClusterState *state, Str index,
                              Arena *arena)
{
    ReadLimits limits = {0};
    if (!caller)
        return limits;
    const Aliases *aliases = aliases_of_index(state, index);
    Subject subject = subject_of(state, index);
    VEC_FOR_EACH(set, &caller->sets) {
        ReadGrants grants = {0};
        if (!gather_limits(set, subject, aliases, &grants, arena))
            continue;
        VEC_FOR_EACH(grant, &grants)
            grant->layer = set->layer;
        vec_push(arena, &limits, grants);
    }
    return limits;
}

static bool is_same(const Json *a, const Json *b)
{
    return a && b && str_equals(a->text, b->text);
}

static bool reads_as_much(const IndexGrant *now, const IndexGrant *then, Str pattern,
                          bool has_same_user)
{
    VEC_FOR_EACH(cluster, &then->clusters.patterns)
        if (!name_set_plainly_covers(&now->clusters, *cluster))
            return false;
    return now->needs & NEEDS_OF(NEED_READ) &&
           (now->reaches_restricted || !then->reaches_restricted) &&
           (!now->query || (has_same_user && is_same(now->query, then->query))) &&
           (!now->field_security || is_same(now->field_security, then->field_security)) &&
           name_set_plainly_covers(&now->names, pattern);
}

static bool keeps_grants(const IndexGrants *now, const IndexGrants *then, bool has_same_user)
{
    VEC_FOR_EACH(old, then) {
        for (size_t i = 0; old->needs & NEEDS_OF(NEED_READ) && i < old->names.patterns.len; i++) {
            size_t at = 0;
            while (at < now->len && !reads_as_much(&now->items[at], old,
                                                   old->names.patterns.items[i], has_same_user))
                at++;
            if (at == now->len)
                return false;
        }
    }
    return true;
}

bool authorize_as_before(const Caller *caller, const Caller *before, Error *err)
{
    if (!caller || caller == before || is_same(caller->description, before->description))
        return true;
    /* A query's template may quote the user. */
    bool has_same_user =
        is_same(json_get(caller->description, "user"), json_get(before->description, "user"));
    VEC_FOR_EACH(now, &caller->sets) {
        bool kept = false;
        VEC_FOR_EACH(then, &before->sets)
            kept = kept || (keeps_grants(&now->local, &then->local, has_same_user) &&
                            keeps_grants(&now->remote, &then->remote, has_same_user));
        if (!kept)
            return caller_refuse(caller, err,
                                 ", who may no longer read all that they could when this search "
                                 "began: start it again");
    }
    return true;
}
