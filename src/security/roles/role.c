#include "security/roles/role.h"
#include "security/caller.h"
#include "security/read_grant.h"

enum { MAX_AUTOMATA = 100 };

typedef struct RoleReader {
    RoleSet *set;
    Arena *arena;
    size_t automata;
} RoleReader;

static bool refuse_member(const Json *member, const char *of, Error *err)
{
    return error_set(err, ERR_PARSE, "failed to parse %s. unexpected field [%.*s]", of,
                     STR_ARG(member->key));
}

static bool require(size_t count, const char *member, Error *err)
{
    return count > 0 ||
           error_set(err, ERR_PARSE,
                     "failed to parse indices privileges. missing required [%s] field", member);
}

static bool read_names(RoleReader *reader, const Json *member, NameSet *names, Error *err)
{
    StrList patterns;
    if (!json_read_strings(member, reader->arena, &patterns, err))
        return false;
    VEC_FOR_EACH(pattern, &patterns) {
        if (!name_set_add(names, *pattern, reader->arena, err))
            return false;
        if (reader->automata + names->automata.len > MAX_AUTOMATA)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "a role may have at most [%d] patterns that are regular expressions "
                             "or hold '?' or '\\'",
                             MAX_AUTOMATA);
    }
    reader->automata += names->automata.len;
    return true;
}

static bool read_privileges(const Json *member, const PrivilegeTable *table, Arena *arena,
                            StrList *names, Needs *needs, Error *err)
{
    if (!json_read_strings(member, arena, names, err))
        return false;
    VEC_FOR_EACH(name, names) {
        const Privilege *privilege = privilege_find(table, *name, err);
        if (!privilege)
            return false;
        *needs |= privilege->needs;
    }
    return true;
}

static bool read_grant_member(RoleReader *reader, const Json *member, bool remote,
                              IndexGrant *grant, Error *err)
{
    if (json_key_is(member, "names"))
        return read_names(reader, member, &grant->names, err);
    if (remote && json_key_is(member, "clusters"))
        return read_names(reader, member, &grant->clusters, err);
    if (json_key_is(member, "privileges"))
        return read_privileges(member, &index_privileges, reader->arena, &grant->privileges,
                               &grant->needs, err);
    if (json_key_is(member, "allow_restricted_indices"))
        return json_read_bool(member, &grant->reaches_restricted, err);
    if (json_key_is(member, "field_security"))
        return json_expect(grant->field_security = member, JSON_OBJECT, err);
    if (!json_key_is(member, "query"))
        return refuse_member(member, "indices privileges", err);
    grant->query = member;
    return member->type == JSON_STRING || json_expect(member, JSON_OBJECT, err);
}

static bool read_grants(RoleReader *reader, const Json *list, bool remote, Error *err)
{
    RoleSet *set = reader->set;
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(entry, list) {
        IndexGrant grant = {.written = entry};
        if (entry->type != JSON_OBJECT)
            return error_set(err, ERR_PARSE, "[%.*s] must hold objects", STR_ARG(list->key));
        JSON_FOR_EACH(member, entry)
            if (member->type != JSON_NULL &&
                !read_grant_member(reader, member, remote, &grant, err))
                return false;
        if (!require(grant.names.patterns.len, "names", err) ||
            !require(grant.privileges.len, "privileges", err) ||
            (remote && !require(grant.clusters.patterns.len, "clusters", err)))
            return false;
        vec_push(reader->arena, remote ? &set->remote : &set->local, grant);
        set->somewhere |=
            remote ? grant.needs & (NEEDS_OF(NEED_READ) | NEEDS_OF(NEED_DISCOVER)) : grant.needs;
    }
    return true;
}

static bool read_cluster(RoleReader *reader, const Json *member, Error *err)
{
    RoleSet *set = reader->set;
    StrList names;
    if (!read_privileges(member, &cluster_privileges, reader->arena, &names, &set->cluster, err))
        return false;
    VEC_FOR_EACH(name, &names)
        str_map_put(reader->arena, &set->cluster_privileges, *name, name);
    return true;
}

static bool check_remote_cluster(const Json *list, Arena *arena, Error *err)
{
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    JSON_FOR_EACH(entry, list) {
        const Json *privileges = json_get(entry, "privileges");
        StrList names;
        Needs none = 0;
        if (!privileges || !json_get(entry, "clusters") || entry->len != 2)
            return error_set(err, ERR_PARSE,
                             "an entry of [remote_cluster] has [clusters] and [privileges]");
        if (!read_privileges(privileges, &remote_cluster_privileges, arena, &names, &none, err))
            return false;
    }
    return true;
}

static bool read_member(RoleReader *reader, const Json *member, Error *err)
{
    if (json_key_is(member, "cluster"))
        return read_cluster(reader, member, err);
    if (json_key_is(member, "indices") || json_key_is(member, "index"))
        return read_grants(reader, member, false, err);
    if (json_key_is(member, "remote_indices"))
        return read_grants(reader, member, true, err);
    if (json_key_is(member, "remote_cluster"))
        return check_remote_cluster(member, reader->arena, err);
    if (json_key_is(member, "run_as") || json_key_is(member, "restriction"))
        return (json_is_container(member) && member->len == 0) ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] in a role is not supported",
                         STR_ARG(member->key));
    /* The rest grant nothing here. */
    if (json_key_is(member, "applications"))
        return json_expect(member, JSON_ARRAY, err);
    if (json_key_is(member, "description"))
        return json_expect(member, JSON_STRING, err);
    if (json_key_is(member, "metadata") || json_key_is(member, "transient_metadata") ||
        json_key_is(member, "global"))
        return json_expect(member, JSON_OBJECT, err);
    return refuse_member(member, "role", err);
}

bool role_set_add(RoleSet *set, const Json *descriptor, Arena *arena, Error *err)
{
    RoleReader reader = {set, arena, 0};
    if (descriptor->type != JSON_OBJECT)
        return error_set(err, ERR_PARSE, "failed to parse role. expected an object but found [%s]",
                         json_token_name(descriptor));
    JSON_FOR_EACH(member, descriptor)
        if (member->type != JSON_NULL && !read_member(&reader, member, err))
            return false;
    return true;
}

static bool check_limits(const IndexGrants *grants, Arena *scratch, Error *err)
{
    VEC_FOR_EACH(grant, grants)
        if (!read_grant_check((ReadGrant){grant->query, .field_security = grant->field_security},
                              scratch, err))
            return false;
    return true;
}

bool role_check(const Json *descriptor, Arena *scratch, Error *err)
{
    RoleSet set = {0};
    return role_set_add(&set, descriptor, scratch, err) && check_limits(&set.local, scratch, err) &&
           check_limits(&set.remote, scratch, err);
}
