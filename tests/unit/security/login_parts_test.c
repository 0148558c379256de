#include "base/vec.h"
#include "node/login/policy.h"
#include "security/authorization_header.h"
#include "security/builtin_roles.h"
#include "security/caller.h"
#include "security/proofs.h"
#include "security/throttle.h"
#include "support/arena_fixture.h"
#include "support/test.h"

static void a_header_gives_its_name_and_secret(void **state)
{
    Str encoded;
    Login login;
    assert_int_equal(authorization_scheme(STR("basic  YW5uOmE6Yg== "), &encoded), LOGIN_PASSWORD);
    assert_true(login_decode(encoded, *state, &login));
    assert_str_is(login.name, "ann");
    assert_str_is(login.secret, "a:b");
    assert_str_is(login_encode(login, *state), "YW5uOmE6Yg==");
    assert_int_equal(authorization_scheme(STR("APIKEY x"), &encoded), LOGIN_API_KEY);
    assert_int_equal(authorization_scheme(STR("Bearer x"), &encoded), LOGIN_NONE);
    assert_int_equal(authorization_scheme(STR_NONE, &encoded), LOGIN_NONE);
    const char *const malformed[] = {"", "=", "YW5u", "YW5u OmE=", "*:*"};
    for (size_t i = 0; i < COUNT_OF(malformed); i++)
        assert_false(login_decode(str_from(malformed[i]), *state, &login));
}

static void a_proof_is_of_one_hash_password_and_address(void **state)
{
    Proofs *proofs = proofs_create(*state);
    proofs_add(proofs, proof_of(proofs, STR("hash"), STR("word"), STR("here")));
    assert_true(proofs_have(proofs, proof_of(proofs, STR("hash"), STR("word"), STR("here"))));
    assert_false(proofs_have(proofs, proof_of(proofs, STR("hash2"), STR("word"), STR("here"))));
    assert_false(proofs_have(proofs, proof_of(proofs, STR("hash"), STR("word"), STR("far"))));
    assert_false(proofs_have(proofs, proof_of(proofs, STR("hash"), STR("wordhere"), STR_NONE)));
}

static void a_proof_in_use_outlasts_idle_ones(void **state)
{
    Proofs *proofs = proofs_create(*state);
    Rng rng = {1};
    Proof used = {{rng_next(&rng), 1}}, idle = {{rng_next(&rng), 2}};
    proofs_add(proofs, used);
    proofs_add(proofs, idle);
    for (int i = 0; i < 300000; i++) {
        proofs_add(proofs, (Proof){{rng_next(&rng), 3}});
        assert_true(proofs_have(proofs, used));
    }
    assert_false(proofs_have(proofs, idle));
}

static void an_address_has_one_attempt_at_a_time(void **state)
{
    Throttle *throttle = throttle_create(*state);
    Str peer = STR("network!device 1"), neighbour = STR("network!device 2");
    Error err;
    throttle_interrupt(throttle); /* So that nothing waits. */
    assert_ok(throttle_enter(throttle, peer, &err), err);
    assert_false(throttle_enter(throttle, neighbour, &err));
    assert_int_equal(err.kind, ERR_REJECTED);
    throttle_leave(throttle, peer, true);
    assert_ok(throttle_enter(throttle, neighbour, &err), err);
    const int64_t pauses[] = {0, 0, 0, 0, 125, 250, 500, 1000, 2000, 2000};
    for (unsigned failures = 0; failures < COUNT_OF(pauses); failures++)
        assert_int_equal(throttle_pause_millis(failures), pauses[failures]);
}

static void the_builtin_roles_are_valid(void **state)
{
    Error err;
    assert_non_null(json_get(builtin_roles(), "superuser"));
    JSON_FOR_EACH(role, builtin_roles())
        assert_ok(role_check(role, *state, &err), err);
}

#define LOGIN "xpack.security.enabled="
#define TLS "xpack.security.http.ssl."

static const char *decision(Arena *arena, const char *host, const char *others)
{
    Settings settings = {0};
    settings_put(arena, &settings, STR("network.host"), str_from(host));
    StrList pairs = arena_split(arena, str_from(others), ' ');
    VEC_FOR_EACH(pair, &pairs) {
        size_t equals = str_find(*pair, '=');
        settings_put(arena, &settings, str_slice(*pair, 0, equals), str_skip(*pair, equals + 1));
    }
    LoginPolicy policy;
    Error err;
    if (!login_policy_decide(&settings, &policy, &err))
        return "refused";
    return policy.has_login ? (policy.has_tls ? "both" : "login") : policy.has_tls ? "tls" : "none";
}

static void only_loopback_may_go_without(void **state)
{
    const char *const open[] = {"0.0.0.0", "::", "192.0.2.1", "localhost.example", "127.example"};
    for (size_t i = 0; i < COUNT_OF(open); i++) {
        assert_string_equal(decision(*state, open[i], ""), "both");
        assert_string_equal(decision(*state, open[i], LOGIN "false"), "refused");
        assert_string_equal(decision(*state, open[i], TLS "enabled=false"), "refused");
    }
    const char *const cases[][2] = {
        {"", "none"},
        {LOGIN "true", "login"},
        {TLS "enabled=true", "tls"},
        {LOGIN "true " TLS "certificate=a " TLS "key=b", "both"},
        {TLS "enabled=false " TLS "certificate=a " TLS "key=b", "none"},
        {TLS "certificate=a", "refused"},
        {LOGIN "true transport.port=0", "refused"},
        {LOGIN "true etcd.endpoints=x", "refused"},
        {LOGIN "true etcd.endpoints=x transport.ssl.directory=d", "login"},
    };
    for (size_t i = 0; i < COUNT_OF(cases); i++)
        assert_string_equal(decision(*state, "127.0.0.1", cases[i][0]), cases[i][1]);
}

int main(void)
{
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(a_header_gives_its_name_and_secret),
        cmocka_unit_test(a_proof_is_of_one_hash_password_and_address),
        cmocka_unit_test(a_proof_in_use_outlasts_idle_ones),
        cmocka_unit_test(an_address_has_one_attempt_at_a_time),
        cmocka_unit_test(the_builtin_roles_are_valid),
        cmocka_unit_test(only_loopback_may_go_without),
    };
    return cmocka_run_group_tests(tests, arena_fixture_setup, arena_fixture_teardown);
}
