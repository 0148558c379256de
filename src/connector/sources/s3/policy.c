#include "connector/sources/s3/policy.h"
#include "connector/source.h"
#include <glib.h>
#include <stdlib.h>

#define EVERYONE "group:everyone"
#define SIGNED_IN "group:authenticated"
#define PRINCIPAL "principal:"
#define ACCOUNT "account:"

typedef VEC(Str) Names;

/* A statement that bears on reading objects. */
typedef struct Statement {
    bool denies;
    Names resources, principals;
    bool other_resources, other_principals; /* It is about all but those. */
} Statement;

struct BucketPolicy {
    Str resource_prefix;
    S3PublicBlock block;
    VEC(Statement) statements;
};

static bool has(const Names *names, Str name)
{
    VEC_FOR_EACH(own, names)
        if (str_equals(*own, name))
            return true;
    return false;
}

static bool matches_any(const Names *patterns, Str text)
{
    VEC_FOR_EACH(pattern, patterns)
        if (str_matches_glob(text, *pattern))
            return true;
    return false;
}

/* `?` and variables are not worked out: a `wide` pattern takes them for `*`, and a narrow one that
 * has them is dropped. */
static void add_pattern(Names *patterns, Str text, bool wide, bool folds_case, Arena *arena)
{
    char *glob = arena_alloc_raw(arena, text.len + 1);
    size_t len = 0;
    for (size_t i = 0; i < text.len; i++) {
        bool is_variable = str_starts_with(str_skip(text, i), STR("${"));
        if (!is_variable && text.ptr[i] != '?') {
            glob[len++] = folds_case ? g_ascii_tolower(text.ptr[i]) : text.ptr[i];
            continue;
        }
        if (!wide)
            return;
        while (is_variable && i < text.len && text.ptr[i] != '}')
            i++;
        glob[len++] = '*';
    }
    vec_push(arena, patterns, (Str){glob, len});
}

/* The member `name`, or else its opposite. */
static const Json *get_either(const Json *statement, const char *name, bool *is_opposite,
                              Arena *arena, Error *err)
{
    const Json *own = json_get(statement, name);
    const Json *opposite = json_get(statement, arena_format(arena, "Not%s", name).ptr);
    *is_opposite = !own;
    if (!own == !opposite) {
        error_set(err, ERR_PARSE, "a statement needs one of [%s] and [Not%s]", name, name);
        return NULL;
    }
    return own ? own : opposite;
}

static bool read_patterns(const Json *json, const char *name, bool denies, Names *patterns,
                          bool *is_opposite, Arena *arena, Error *err)
{
    const Json *value = get_either(json, name, is_opposite, arena, err);
    StrList texts;
    if (!value || !json_read_strings(value, arena, &texts, err))
        return false;
    VEC_FOR_EACH(text, &texts)
        add_pattern(patterns, *text, denies != *is_opposite, strcmp(name, "Action") == 0, arena);
    return true;
}

static bool is_account_number(Str text)
{
    int64_t number;
    return text.len == 12 && str_to_int64(text, &number);
}

static bool add_principals(const Json *value, bool canonical, Names *names, Arena *arena,
                           Error *err)
{
    StrList texts;
    if (!json_read_strings(value, arena, &texts, err))
        return false;
    VEC_FOR_EACH(text, &texts) {
        Str name = str_is(*text, "*") ? STR(EVERYONE)
                   : canonical        ? arena_format(arena, ACCOUNT "%.*s", STR_ARG(*text))
                   : is_account_number(*text)
                       ? arena_format(arena, PRINCIPAL "arn:aws:iam::%.*s:root", STR_ARG(*text))
                       : arena_format(arena, PRINCIPAL "%.*s", STR_ARG(*text));
        vec_push(arena, names, name);
    }
    return true;
}

static bool read_principals(const Json *json, Statement *statement, Arena *arena, Error *err)
{
    const Json *value = get_either(json, "Principal", &statement->other_principals, arena, err);
    if (!value || value->type != JSON_OBJECT)
        return value && add_principals(value, false, &statement->principals, arena, err);
    JSON_FOR_EACH(kind, value)
        if (!add_principals(kind, json_key_is(kind, "CanonicalUser"), &statement->principals, arena,
                            err))
            return false;
    return true;
}

/* Whether it holds only for requests without TLS or with an old one, which any reader can avoid. */
static bool is_about_weak_transport(const Json *condition)
{
    JSON_FOR_EACH(test, condition) {
        JSON_FOR_EACH(term, test) {
            const Json *value = term->type == JSON_ARRAY && term->len == 1 ? term + 1 : term;
            if (json_key_is(test, "Bool") && str_is(value->text, "false") &&
                str_equals_ignoring_case(term->key, STR("aws:SecureTransport")))
                return true;
            if (json_key_is(test, "NumericLessThan") &&
                str_equals_ignoring_case(term->key, STR("s3:TlsVersion")))
                return true;
        }
    }
    return false;
}

static bool add_statement(BucketPolicy *policy, const Json *json, Arena *arena, Error *err)
{
    const Json *effect = json_get(json, "Effect"), *condition = json_get(json, "Condition");
    if (!effect || !(str_is(effect->text, "Allow") || str_is(effect->text, "Deny")))
        return error_set(err, ERR_PARSE, "a statement's [Effect] must be Allow or Deny");
    Statement statement = {.denies = str_is(effect->text, "Deny")};
    Names actions = {0};
    bool other_actions;
    if (!read_patterns(json, "Action", statement.denies, &actions, &other_actions, arena, err) ||
        !read_patterns(json, "Resource", statement.denies, &statement.resources,
                       &statement.other_resources, arena, err) ||
        !read_principals(json, &statement, arena, err))
        return false;
    bool is_conditional = condition && condition->len;
    bool counts = statement.denies ? !is_conditional || !is_about_weak_transport(condition)
                                   : !is_conditional && !statement.other_principals;
    if (counts && matches_any(&actions, STR("s3:getobject")) != other_actions)
        vec_push(arena, &policy->statements, statement);
    return true;
}

static bool add_statements(BucketPolicy *policy, Str text, Arena *arena, Error *err)
{
    const Json *json = json_parse(arena, text, err);
    if (!json)
        return false;
    const Json *statements = json_get(json, "Statement");
    if (!statements)
        return error_set(err, ERR_PARSE, "it has no [Statement]");
    if (statements->type != JSON_ARRAY)
        return add_statement(policy, statements, arena, err);
    JSON_FOR_EACH(statement, statements)
        if (!add_statement(policy, statement, arena, err))
            return false;
    return true;
}

const BucketPolicy *bucket_policy_parse(Str bucket, Str json, S3PublicBlock block, Arena *arena,
                                        Error *err)
{
    BucketPolicy *policy = arena_new(arena, BucketPolicy);
    policy->resource_prefix = arena_format(arena, "arn:aws:s3:::%.*s/", STR_ARG(bucket));
    policy->block = block;
    if (json.len && !add_statements(policy, json, arena, err))
        return NULL;
    /* Other partitions, such as China's, name the same resources by another opening. */
    VEC_FOR_EACH(statement, &policy->statements) {
        VEC_FOR_EACH(pattern, &statement->resources) {
            if (!str_starts_with(*pattern, STR("arn:aws-")))
                continue;
            size_t end = str_find(str_skip(*pattern, 4), ':');
            if (end != STR_NOT_FOUND)
                *pattern = arena_format(arena, "arn:aws%.*s", STR_ARG(str_skip(*pattern, 4 + end)));
        }
    }
    return policy;
}

/* The number in `principal:arn:aws:iam::NUMBER:user/ann`, or empty. */
static Str account_number(Str name)
{
    Str part = STR_NONE;
    for (int i = 0; i < 6; i++)
        if (!str_split_next(&name, ':', &part))
            return STR_NONE;
    return part;
}

/* Whether someone could go by both names. */
static bool may_overlap(Str denied, Str reader)
{
    if (!str_starts_with(denied, STR(PRINCIPAL)) || !str_starts_with(reader, STR(PRINCIPAL))) {
        bool both_canonical =
            str_starts_with(denied, STR(ACCOUNT)) && str_starts_with(reader, STR(ACCOUNT));
        return !both_canonical || str_equals(denied, reader);
    }
    if (str_matches_glob(reader, denied) || str_matches_glob(denied, reader))
        return true;
    /* A whole account covers its members, and a role its sessions. */
    bool covers = str_ends_with(denied, STR(":root")) || str_ends_with(reader, STR(":root")) ||
                  g_strstr_len(denied.ptr, (gssize)denied.len, ":assumed-role/") ||
                  g_strstr_len(reader.ptr, (gssize)reader.len, ":assumed-role/");
    return covers && str_equals(account_number(denied), account_number(reader));
}

static bool denies(const Statement *statement, Str reader)
{
    if (statement->other_principals)
        return !has(&statement->principals, reader);
    VEC_FOR_EACH(denied, &statement->principals)
        if (may_overlap(*denied, reader))
            return true;
    return false;
}

static bool is_about(const Statement *statement, Str resource)
{
    return matches_any(&statement->resources, resource) != statement->other_resources;
}

static void add_acl(Names *readers, const S3Grants *acl, S3PublicBlock block, Arena *arena)
{
    VEC_FOR_EACH(grant, acl) {
        if (!str_is(grant->permission, "READ") && !str_is(grant->permission, "FULL_CONTROL"))
            continue;
        if (grant->account_id.len)
            vec_push(arena, readers,
                     arena_format(arena, ACCOUNT "%.*s", STR_ARG(grant->account_id)));
        else if (block.ignores_acls)
            continue;
        else if (str_ends_with(grant->group_uri, STR("/global/AllUsers")))
            vec_push(arena, readers, STR(EVERYONE));
        else if (str_ends_with(grant->group_uri, STR("/global/AuthenticatedUsers")))
            vec_push(arena, readers, STR(SIGNED_IN));
    }
}

static void apply_statements(const BucketPolicy *policy, Str key, Names *readers, Arena *arena)
{
    Str resource = arena_format(arena, "%.*s%.*s", STR_ARG(policy->resource_prefix), STR_ARG(key));
    VEC_FOR_EACH(statement, &policy->statements) {
        if (statement->denies || !is_about(statement, resource))
            continue;
        VEC_FOR_EACH(name, &statement->principals)
            if (!policy->block.restricts_policy || !str_is(*name, EVERYONE))
                vec_push(arena, readers, *name);
    }
    VEC_FOR_EACH(statement, &policy->statements) {
        if (!statement->denies || !is_about(statement, resource))
            continue;
        size_t kept = 0;
        VEC_FOR_EACH(reader, readers)
            if (!denies(statement, *reader))
                readers->items[kept++] = *reader;
        readers->len = kept;
    }
}

StrList bucket_policy_readers(const BucketPolicy *policy, const S3Object *object,
                              const S3Grants *acl, Arena *arena)
{
    Names readers = {0};
    if (policy) {
        if (object->owner_id.len)
            vec_push(arena, &readers,
                     arena_format(arena, ACCOUNT "%.*s", STR_ARG(object->owner_id)));
        add_acl(&readers, acl, policy->block, arena);
        if (policy->statements.len)
            apply_statements(policy, object->key, &readers, arena);
    }
    if (!readers.len)
        vec_push(arena, &readers, STR(ACCESS_NOBODY));
    qsort(readers.items, readers.len, sizeof(Str), str_compare_indirect);
    size_t distinct = 1;
    for (size_t i = 1; i < readers.len; i++)
        if (!str_equals(readers.items[i], readers.items[distinct - 1]))
            readers.items[distinct++] = readers.items[i];
    return (StrList){readers.items, distinct};
}
