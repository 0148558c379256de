#include "connector/sources/dir/grants.h"
#include "base/compare.h"
#include <stdlib.h>

#define EVERYONE "group:everyone"

/* What is known of someone. A rule that may or may not fit them must not stop them. */
typedef struct Someone {
    const uid_t *uid; /* NULL if it could be any. */
    const gid_t *groups;
    size_t group_count;
    bool may_have_more_groups;
} Someone;

typedef VEC(uint32_t) Ids;

static bool holds(const uint32_t *ids, size_t count, uint32_t id)
{
    for (size_t i = 0; i < count; i++)
        if (ids[i] == id)
            return true;
    return false;
}

static bool passes_gate(const GateRule *rule, const Someone *who)
{
    for (; rule->kind == RULE_USER; rule++) {
        if (who->uid && *who->uid == rule->id)
            return rule->allows;
        if (!who->uid && !rule->allows && rule->id != 0)
            return false;
    }
    bool may_be_stopped = false;
    for (; rule->kind == RULE_GROUP; rule++) {
        bool is_member = holds(who->groups, who->group_count, rule->id);
        if (is_member && rule->allows)
            return true;
        may_be_stopped |= !rule->allows && (is_member || who->may_have_more_groups);
    }
    return !may_be_stopped && rule->allows;
}

static bool passes(const Gates *gates, Someone who)
{
    for (size_t i = 0; i < gates->len; i++)
        if ((i == 0 || gates->items[i - 1].kind == RULE_OTHERS) &&
            !passes_gate(&gates->items[i], &who))
            return false;
    return true;
}

static bool is_in_any(const Account *account, const Ids *groups)
{
    for (size_t i = 0; i < account->group_count; i++)
        if (holds(groups->items, groups->len, account->groups[i]))
            return true;
    return false;
}

/* Frees `ids`. */
static void append_grants(Buf *list, const char *kind, Ids *ids)
{
    if (ids->len)
        qsort(ids->items, ids->len, sizeof *ids->items, compare_u32);
    for (size_t i = 0; i < ids->len; i++)
        if (i == 0 || ids->items[i] != ids->items[i - 1])
            buf_format(list, "%c\"%s:%u\"", list->len ? ',' : '[', kind, ids->items[i]);
    free(ids->items);
}

Str grants_for_gates(const Gates *gates, const Accounts *accounts, Arena *arena)
{
    if (passes(gates, (Someone){.may_have_more_groups = true}))
        return STR("[\"" EVERYONE "\"]");
    Ids users = {0}, groups = {0};
    vec_push(NULL, &users, 0);
    VEC_FOR_EACH(rule, gates) {
        if (rule->kind == RULE_USER && passes(gates, (Someone){&rule->id, NULL, 0, true}))
            vec_push(NULL, &users, rule->id);
        if (rule->kind == RULE_GROUP && passes(gates, (Someone){NULL, &rule->id, 1, true}))
            vec_push(NULL, &groups, rule->id);
    }
    VEC_FOR_EACH(account, accounts)
        if (!is_in_any(account, &groups) &&
            passes(gates, (Someone){&account->uid, account->groups, account->group_count, false}))
            vec_push(NULL, &users, account->uid);
    Buf list = {0};
    append_grants(&list, "user", &users);
    append_grants(&list, "group", &groups);
    buf_append_char(&list, ']');
    return buf_move_to_arena(&list, arena);
}

StrList grants_of_account(const Account *account, Arena *arena)
{
    StrList grants = {arena_array(arena, Str, account->group_count + 2), 0};
    grants.items[grants.len++] = arena_format(arena, "user:%u", account->uid);
    for (size_t i = 0; i < account->group_count; i++)
        grants.items[grants.len++] = arena_format(arena, "group:%u", account->groups[i]);
    grants.items[grants.len++] = STR(EVERYONE);
    return grants;
}
