/* Policies as Amazon writes them, which the store in the API tests does not accept. */
#include "base/buf.h"
#include "connector/sources/s3/policy.h"
#include "support/arena_fixture.h"
#include "support/test.h"

#define ANN "arn:aws:iam::111122223333:user/ann"
#define BOB "arn:aws:iam::111122223333:user/bob"
#define EVE "arn:aws:iam::444455556666:user/eve"
#define READ "'Action':'s3:GetObject','Resource':'arn:aws:s3:::b/*'"
#define ALLOW(principal, rest) "{'Effect':'Allow','Principal':" principal "," rest "}"
#define DENY(principal, rest) "{'Effect':'Deny','Principal':" principal "," rest "}"
#define AWS(names) "{'AWS':" names "}"
#define BOTH ALLOW(AWS("['" BOB "','" ANN "','" ANN "']"), READ)

static const BucketPolicy *parse(Arena *arena, const char *statements, S3PublicBlock block)
{
    Str json = arena_format(arena, "{'Statement':[%s]}", statements);
    for (char *c = (char *)json.ptr; *c; c++)
        *c = *c == '\'' ? '"' : *c;
    return bucket_policy_parse(STR("b"), json, block, arena, &(Error){0});
}

static Str readers(Arena *arena, const BucketPolicy *policy, Str owner, const S3Grants *acl)
{
    S3Object object = {.key = STR("docs/a.txt"), .owner_id = owner};
    StrList names = bucket_policy_readers(policy, &object, acl, arena);
    Buf joined = {0};
    VEC_FOR_EACH(name, &names)
        buf_format(&joined, "%s%.*s", joined.len ? " " : "", STR_ARG(*name));
    return buf_move_to_arena(&joined, arena);
}

static void statements_decide_the_readers(void **state)
{
    static const char *const cases[][2] = {
        {"", "_nobody"},
        {BOTH, "principal:" ANN " principal:" BOB},
        {ALLOW("'*'", READ), "group:everyone"},
        {ALLOW(AWS("'111122223333'"), READ), "principal:arn:aws:iam::111122223333:root"},
        {ALLOW("{'CanonicalUser':'abc'}", READ), "account:abc"},
        {ALLOW("'*'", "'Action':['S3:get*'],'Resource':['x','arn:aws-cn:s3:::b/docs/*']"),
         "group:everyone"},
        {ALLOW("'*'", "'Action':'s3:ListBucket','Resource':'*'"), "_nobody"},
        {ALLOW("'*'", "'Action':'*','Resource':'arn:aws:s3:::b/other/*'"), "_nobody"},
        {ALLOW("'*'", "'NotAction':'s3:Put*','NotResource':'arn:aws:s3:::b/x/*'"),
         "group:everyone"},
        {ALLOW("'*'", "'Action':'*','NotResource':'arn:aws:s3:::b/d?cs/*'"), "_nobody"},
        {ALLOW("'*'", "'Action':'*','Resource':'arn:aws:s3:::b/${aws:username}/*'"), "_nobody"},
        {ALLOW("'*'", READ ",'Condition':{'IpAddress':{'aws:SourceIp':'10.0.0.0/8'}}"), "_nobody"},
        {"{'Effect':'Allow','NotPrincipal':" AWS("'" ANN "'") "," READ "}", "_nobody"},
        {DENY(AWS("'" ANN "'"), READ) "," BOTH, "principal:" BOB},
        {BOTH "," ALLOW("'*'", READ) "," DENY(AWS("'" ANN "'"), READ), "principal:" BOB},
        {BOTH "," ALLOW(AWS("'" EVE "'"), READ) "," DENY(AWS("'111122223333'"), READ),
         "principal:" EVE},
        {ALLOW(AWS("'111122223333'"), READ) "," DENY(AWS("'" ANN "'"), READ), "_nobody"},
        {BOTH "," DENY("'*'", "'Action':'*','Resource':'arn:aws:s3:::b/${aws:username}/*'"),
         "_nobody"},
        {BOTH ",{'Effect':'Deny','NotPrincipal':" AWS("'" ANN "'") "," READ "}", "principal:" ANN},
        {BOTH "," DENY("'*'", READ ",'Condition':{'Bool':{'aws:SecureTransport':'false'}}"),
         "principal:" ANN " principal:" BOB},
        {BOTH "," DENY("'*'", READ ",'Condition':{'StringNotEquals':{'aws:SourceVpc':'v'}}"),
         "_nobody"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++) {
        const BucketPolicy *policy = parse(*state, cases[i][0], (S3PublicBlock){0});
        assert_non_null(policy);
        assert_str_is(readers(*state, policy, STR_NONE, &(S3Grants){0}), cases[i][1]);
    }
}

static void acls_add_readers_unless_blocked_or_denied(void **state)
{
    S3Grant grants[] = {
        {STR("reader"), STR_NONE, STR("READ")},
        {STR("writer"), STR_NONE, STR("WRITE")},
        {STR_NONE, STR("http://acs.amazonaws.com/groups/global/AuthenticatedUsers"), STR("READ")}};
    S3Grants acl = {grants, COUNT_OF(grants), 0};
    const char *public = ALLOW("'*'", READ);
    assert_str_is(readers(*state, parse(*state, public, (S3PublicBlock){0}), STR("own"), &acl),
                  "account:own account:reader group:authenticated group:everyone");
    assert_str_is(
        readers(*state, parse(*state, public, (S3PublicBlock){true, true}), STR("own"), &acl),
        "account:own account:reader");
    const char *denial = DENY("{'CanonicalUser':'reader'}", READ);
    assert_str_is(readers(*state, parse(*state, denial, (S3PublicBlock){0}), STR("own"), &acl),
                  "account:own");
    assert_str_is(readers(*state, NULL, STR("own"), &acl), "_nobody");
}

static void a_policy_that_makes_no_sense_is_refused(void **state)
{
    static const char *const cases[] = {"5", "{", "{'Effect':'deny','Principal':'*'," READ "}",
                                        "{'Effect':'Deny'," READ "}", DENY("{'AWS':{}}", READ)};
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_null(parse(*state, cases[i], (S3PublicBlock){0}));
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(statements_decide_the_readers),
        cmocka_unit_test(acls_add_readers_unless_blocked_or_denied),
        cmocka_unit_test(a_policy_that_makes_no_sense_is_refused),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
