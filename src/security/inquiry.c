#include "security/inquiry.h"
#include "codec/pattern/regexp.h"
#include "security/roles/compiled.h"
#include <stdlib.h>

typedef struct Inquiry {
    const Caller *caller;
    const ClusterState *state;
    Task *task;
    StrMap indices; /* By pattern, a StrMap of bools by privilege. */
    bool has_all;
} Inquiry;

static bool lists(StrList names, const char *name)
{
    VEC_FOR_EACH(listed, &names)
        if (str_is(*listed, name))
            return true;
    return false;
}

/* One for a feature that Trawl lacks is held by its name, or with `all`. */
static Needs needs_to_hold(const Privilege *privilege)
{
    return privilege->needs || strcmp(privilege->name, "none") == 0 ? privilege->needs : NEEDS_REST;
}

static bool holds_on_cluster(const Caller *caller, const Privilege *privilege)
{
    for (size_t i = 0; caller && i < caller->sets.len; i++) {
        const RoleSet *set = &caller->sets.items[i];
        if (needs_to_hold(privilege) & ~set->cluster &&
            !str_map_get(&set->cluster_privileges, str_from(privilege->name)))
            return false;
    }
    return true;
}

/* One need of one privilege, on all the names of a pattern. */
typedef struct Claim {
    const NameSet *names;
    bool of_restricted;
    const Privilege *privilege;
    Needs need;
} Claim;

static bool backs(const IndexGrant *grant, const Claim *claim)
{
    return grant->needs & claim->need || lists(grant->privileges, claim->privilege->name);
}

static void put_granted(const RoleSet *set, const Claim *claim, bool restricted, Buf *out)
{
    buf_append_str(out, STR("(#"));
    VEC_FOR_EACH(grant, &set->local) {
        if (grant->reaches_restricted != restricted || !backs(grant, claim))
            continue;
        VEC_FOR_EACH(pattern, &grant->names.patterns) {
            if (name_pattern_is_literal(*pattern) && !name_set_has(claim->names, *pattern))
                continue;
            buf_append_char(out, '|');
            name_pattern_put_regexp(*pattern, out);
        }
    }
    buf_append_char(out, ')');
}

static void put_unrestricted(Buf *out)
{
    buf_append_str(out, STR("&~"));
    name_pattern_put_regexp(RESTRICTED_NAMES, out);
}

/* Several grants may cover a pattern together, so what they leave of it must be nothing. */
static bool leaves_nothing(const RoleSet *set, const Claim *claim, Arena *arena, bool *held,
                           Error *err)
{
    Buf left = {0};
    name_pattern_put_regexp(claim->names->patterns.items[0], &left);
    if (!claim->of_restricted)
        put_unrestricted(&left);
    buf_append_str(&left, STR("&~("));
    put_granted(set, claim, true, &left);
    buf_append_char(&left, '|');
    put_granted(set, claim, false, &left);
    put_unrestricted(&left);
    buf_append_char(&left, ')');
    Arena *scratch = arena_create_child(arena);
    const Automaton *automaton = regexp_compile(scratch, buf_str(&left), REGEXP_DEFAULTS, err);
    for (uint32_t state = 0; automaton && state < automaton->state_count; state++)
        *held &= automaton->verdicts[state] == STATE_REJECTS;
    arena_free(scratch);
    buf_free(&left);
    return automaton != NULL;
}

static bool test_claim(const Inquiry *inquiry, const RoleSet *set, const Claim *claim, bool *held,
                       Error *err)
{
    Str pattern = claim->names->patterns.items[0];
    bool is_literal = name_pattern_is_literal(pattern);
    VEC_FOR_EACH(grant, &set->local)
        if (backs(grant, claim) &&
            (is_literal ? grant_has(grant, pattern)
                        : (grant->reaches_restricted || !claim->of_restricted) &&
                              name_set_plainly_covers(&grant->names, pattern)))
            return true;
    if (!is_literal)
        return task_check(inquiry->task, err) &&
               leaves_nothing(set, claim, inquiry->task->arena, held, err);
    *held = caller_needs_on(inquiry->caller, inquiry->state, pattern) & claim->need;
    return true;
}

static bool test_privilege(const Inquiry *inquiry, Claim claim, bool *held, Error *err)
{
    for (Needs left = inquiry->caller ? needs_to_hold(claim.privilege) : 0; left && *held;
         left &= left - 1) {
        claim.need = left & (0 - left);
        VEC_FOR_EACH(set, &inquiry->caller->sets)
            if (*held && !test_claim(inquiry, set, &claim, held, err))
                return false;
    }
    return task_check(inquiry->task, err);
}

static void *member_of(StrMap *map, Str key, const void *initial, size_t size, Arena *arena)
{
    StrMapEntry *entry = str_map_entry(arena, map, key);
    return entry->value ? entry->value : (entry->value = arena_copy(arena, initial, size));
}

static bool ask_pattern(Inquiry *inquiry, const IndexGrant *asked, Str pattern, Error *err)
{
    Arena *arena = inquiry->task->arena;
    NameSet names = {0};
    if (!name_set_add(&names, pattern, arena, err))
        return false;
    StrMap *answers = member_of(&inquiry->indices, pattern, &(StrMap){0}, sizeof(StrMap), arena);
    VEC_FOR_EACH(name, &asked->privileges) {
        Claim claim = {&names, asked->reaches_restricted,
                       privilege_find(&index_privileges, *name, err), 0};
        bool *held = member_of(answers, *name, &(bool){true}, sizeof(bool), arena);
        if (!test_privilege(inquiry, claim, held, err))
            return false;
        inquiry->has_all &= *held;
    }
    return true;
}

/* A question has the shape of a role. */
static bool read_question(const Json *question, Arena *arena, RoleSet *asked, Error *err)
{
    JsonWriter role = {0};
    const Json *foreign = NULL;
    json_begin_object(&role);
    JSON_FOR_EACH(member, question) {
        if (json_key_is(member, "cluster") || json_key_is(member, "index")) {
            json_key_str(&role, member->key);
            json_value(&role, member);
        } else if (!json_key_is(member, "application") || member->len) {
            foreign = member;
        }
    }
    json_end_object(&role);
    const Json *descriptor = json_parse(arena, buf_move_to_arena(&role.buf, arena), err);
    if (foreign)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] privileges are not supported",
                         STR_ARG(foreign->key));
    if (!descriptor || !role_set_add(asked, descriptor, arena, err))
        return false;
    VEC_FOR_EACH(grant, &asked->local)
        if (grant->query || grant->field_security)
            return error_set(err, ERR_PARSE,
                             "[query] and [field_security] are not supported in a has_privileges "
                             "request");
    return asked->cluster_privileges.len + asked->local.len > 0 ||
           error_invalid_request(err, "must specify at least one privilege");
}

bool privileges_write_held(const Json *question, const ClusterState *state, Task *task,
                           JsonWriter *out, Error *err)
{
    Inquiry inquiry = {task->caller, state, task, .has_all = true};
    RoleSet asked = {0};
    if (!read_question(question, task->arena, &asked, err))
        return false;
    VEC_FOR_EACH(grant, &asked.local)
        VEC_FOR_EACH(pattern, &grant->names.patterns)
            if (!ask_pattern(&inquiry, grant, *pattern, err))
                return false;
    json_begin_object(out);
    json_put_string(out, "username", caller_username(task->caller));
    json_put_object(out, "cluster");
    VEC_FOR_EACH(entry, &asked.cluster_privileges) {
        bool held =
            holds_on_cluster(task->caller, privilege_find(&cluster_privileges, entry->key, err));
        inquiry.has_all &= held;
        json_key_str(out, entry->key);
        json_bool(out, held);
    }
    json_end_object(out);
    json_put_object(out, "index");
    VEC_FOR_EACH(index, &inquiry.indices) {
        json_key_str(out, index->key);
        json_begin_object(out);
        VEC_FOR_EACH(answer, (const StrMap *)index->value) {
            json_key_str(out, answer->key);
            json_bool(out, *(const bool *)answer->value);
        }
        json_end_object(out);
    }
    json_end_object(out);
    json_raw(out, STR("\"application\":{}"));
    json_put_bool(out, "has_all_requested", inquiry.has_all);
    json_end_object(out);
    return true;
}

static void put_strings(JsonWriter *out, const char *key, const Str *items, size_t len)
{
    json_put_array(out, key);
    for (size_t i = 0; i < len; i++)
        json_string(out, items[i]);
    json_end_array(out);
}

static void put_grants(JsonWriter *out, const char *key, const IndexGrants *grants)
{
    json_put_array(out, key);
    VEC_FOR_EACH(grant, grants) {
        json_begin_object(out);
        put_strings(out, "names", grant->names.patterns.items, grant->names.patterns.len);
        put_strings(out, "privileges", grant->privileges.items, grant->privileges.len);
        if (grant->field_security) {
            json_put_array(out, "field_security");
            json_value(out, grant->field_security);
            json_end_array(out);
        }
        if (grant->query)
            put_strings(out, "query", &grant->query->text, 1);
        json_put_bool(out, "allow_restricted_indices", grant->reaches_restricted);
        if (grant->clusters.patterns.len)
            put_strings(out, "clusters", grant->clusters.patterns.items,
                        grant->clusters.patterns.len);
        json_end_object(out);
    }
    json_end_array(out);
}

bool privileges_write_own(const Caller *caller, JsonWriter *out, Error *err)
{
    if (!caller)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "this server has no login, and so no roles");
    if (caller->sets.len > 1)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot retrieve privileges for API keys with assigned role descriptors. "
                         "Ask [_security/user/_has_privileges] instead");
    const RoleSet *set = caller->sets.items;
    json_begin_object(out);
    json_put_array(out, "cluster");
    VEC_FOR_EACH(entry, &set->cluster_privileges)
        json_string(out, entry->key);
    json_end_array(out);
    put_grants(out, "indices", &set->local);
    if (set->remote.len)
        put_grants(out, "remote_indices", &set->remote);
    json_raw(out, STR("\"global\":[],\"applications\":[],\"run_as\":[]"));
    json_end_object(out);
    return true;
}

void privileges_write_builtin(Arena *arena, JsonWriter *out)
{
    const PrivilegeTable *tables[] = {&cluster_privileges, &index_privileges,
                                      &remote_cluster_privileges};
    json_begin_object(out);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        Str *names = arena_array(arena, Str, tables[i]->len);
        for (size_t row = 0; row < tables[i]->len; row++)
            names[row] = str_from(tables[i]->items[row].name);
        qsort(names, tables[i]->len, sizeof *names, str_compare_indirect);
        put_strings(out, tables[i]->kind, names, tables[i]->len);
    }
    json_end_object(out);
}

void privileges_put_meeting(Need need, JsonWriter *out)
{
    if (need == NEED_LOGIN)
        return;
    const PrivilegeTable *table = privileges_for(need);
    json_put_array(out, table->kind);
    VEC_FOR_EACH(privilege, table)
        if (privilege->needs & NEEDS_OF(need))
            json_string(out, str_from(privilege->name));
    json_end_array(out);
}
