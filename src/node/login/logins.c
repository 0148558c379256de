#include "node/login/logins.h"
#include "base/log.h"
#include "base/wait.h"
#include "http/tls.h"
#include "node/login/api_keys.h"
#include "node/login/identity.h"
#include "node/login/policy.h"
#include "security/password.h"
#include "security/proofs.h"
#include "security/throttle.h"
#include <arpa/inet.h>

enum { LOGGED_EACH_SECOND = 20 };

static const DefinitionKind sources[] = {DEFINITION_USER, DEFINITION_ROLE, DEFINITION_API_KEY};

struct Logins {
    Node *node;
    Proofs *proofs;
    Throttle *throttle;

    pthread_mutex_t lock; /* For all below. */
    Arena *callers_arena;
    Definitions *made_from[COUNT_OF(sources)];
    int64_t revision;
    StrMap users, keys; /* Of Caller. */
    int64_t log_second;
    size_t logged, unlogged;
};

static bool has_users(Node *node)
{
    Arena *scratch = arena_create(NULL);
    bool found = cluster_state(node->cluster, scratch)->definitions[DEFINITION_USER]->len;
    arena_free(scratch);
    return found;
}

/* Whoever starts a single node has its files, and so needs no login. */
static bool is_in_cluster(const Node *node)
{
    return settings_find(&node->settings, STR("etcd.endpoints"));
}

bool node_check_no_login_needed(Node *node, Error *err)
{
    return !is_in_cluster(node) || !has_users(node) ||
           error_set(err, ERR_FORBIDDEN,
                     "the cluster [%.*s] has a login, and this node has none: start it with [%s] "
                     "set to true",
                     STR_ARG(node->cluster_name), setting_login_enabled.name);
}

bool logins_open(Node *node, Error *err)
{
    LoginPolicy policy;
    if (!login_policy_decide(&node->settings, &policy, err))
        return false;
    if (!policy.has_login && !is_in_cluster(node) && has_users(node))
        log_warn("this data folder has users, but login is off: any program on this machine may "
                 "do anything");
    if (!policy.has_login)
        return node_check_no_login_needed(node, err);
    Logins *logins = arena_new(node->arena, Logins);
    logins->node = node;
    logins->proofs = proofs_create(node->arena);
    logins->throttle = throttle_create(node->arena);
    logins->callers_arena = arena_create_child(node->arena);
    pthread_mutex_init(&logins->lock, NULL);
    node->logins = logins;
    return true;
}

void logins_interrupt(Logins *logins)
{
    if (logins)
        throttle_interrupt(logins->throttle);
}

static void release_definitions(void *definitions)
{
    definitions_release(definitions);
}

/* Drops the callers if `state` is newer and differs. False if it is older and differs. */
static bool follow_state(Logins *logins, const ClusterState *state)
{
    bool is_same = true;
    for (size_t i = 0; i < COUNT_OF(sources); i++)
        is_same &= logins->made_from[i] == state->definitions[sources[i]];
    if (is_same || state->revision < logins->revision)
        return is_same;
    arena_reset(logins->callers_arena);
    logins->users = logins->keys = (StrMap){0};
    logins->revision = state->revision;
    for (size_t i = 0; i < COUNT_OF(sources); i++) {
        logins->made_from[i] = definitions_retain(state->definitions[sources[i]]);
        arena_defer(logins->callers_arena, release_definitions, logins->made_from[i]);
    }
    return true;
}

static const Caller *find_caller(Logins *logins, const ClusterState *state, LoginScheme scheme,
                                 Str name, Arena *arena, Error *err)
{
    StrMap *known = scheme == LOGIN_API_KEY ? &logins->keys : &logins->users;
    pthread_mutex_lock(&logins->lock);
    const Caller *held =
        follow_state(logins, state) ? caller_hold(str_map_get(known, name), arena) : NULL;
    pthread_mutex_unlock(&logins->lock);
    if (held)
        return held;
    Caller *made = scheme == LOGIN_API_KEY ? identity_of_key(state, name, err)
                                           : identity_of_user(state, name, err);
    if (!made)
        return NULL;
    Arena *keeper = logins->callers_arena;
    pthread_mutex_lock(&logins->lock);
    if (follow_state(logins, state) && !str_map_get(known, name))
        str_map_put(keeper, known, arena_copy_str(keeper, name), (void *)caller_hold(made, keeper));
    pthread_mutex_unlock(&logins->lock);
    held = caller_hold(made, arena);
    caller_release(made);
    return held;
}

/* Only a name that exists is logged: any other may be a password, typed in the wrong place. */
static void log_failure(Logins *logins, const char *what, Str known_name, Str peer)
{
    int64_t second = clock_millis() / 1000;
    pthread_mutex_lock(&logins->lock);
    logins->logged = second == logins->log_second ? logins->logged + 1 : 1;
    logins->log_second = second;
    bool is_due = logins->logged <= LOGGED_EACH_SECOND;
    size_t unlogged = logins->unlogged;
    logins->unlogged = is_due ? 0 : unlogged + 1;
    pthread_mutex_unlock(&logins->lock);
    if (!is_due)
        return;
    if (unlogged)
        log_warn("%zu more logins failed", unlogged);
    char address[INET6_ADDRSTRLEN] = "another cluster";
    if (peer.len)
        inet_ntop(peer.len == sizeof(struct in_addr) ? AF_INET : AF_INET6, peer.ptr, address,
                  sizeof address);
    if (known_name.len)
        log_warn("failed login from %s with the %s [%.*s]", address, what, STR_ARG(known_name));
    else
        log_warn("failed login from %s with an unknown %s", address, what);
}

/* NULL for a key that may be used. Only one who has its secret learns more than that it failed. */
static const char *fault_of_key(const ClusterState *state, Login login, bool is_cross_cluster,
                                Arena *scratch)
{
    const Json *key = login_record(state, DEFINITION_API_KEY, login.name);
    if (!tls_secret_matches(json_get_text(key, "secret_hash"),
                            random_secret_hash(login.secret, scratch)))
        return "it is not known";
    if (!api_key_is_active(key))
        return api_key_has_expired(key) ? "it has expired" : "it has been invalidated";
    if (api_key_is_cross_cluster(key) != is_cross_cluster)
        return is_cross_cluster ? "it is not a cross-cluster key"
                                : "a cross-cluster key is refused on the REST port";
    const Json *owner = login_record(state, DEFINITION_USER, json_get_text(key, "username"));
    return json_get_flag(owner, "enabled") ? NULL : "its owner is disabled";
}

static const Caller *by_key(Logins *logins, Login login, bool is_cross_cluster, Str peer,
                            Arena *scratch, Arena *arena, Error *err)
{
    const ClusterState *state = cluster_state(logins->node->cluster, scratch);
    const char *fault = fault_of_key(state, login, is_cross_cluster, scratch);
    if (!fault)
        return find_caller(logins, state, LOGIN_API_KEY, login.name, arena, err);
    log_failure(logins, "API key",
                login_record(state, DEFINITION_API_KEY, login.name) ? login.name : STR_NONE, peer);
    if (!is_cross_cluster)
        throttle_pause(logins->throttle);
    error_set(err, ERR_UNAUTHORIZED, "unable to authenticate with the API key: %s", fault);
    return NULL;
}

const Caller *logins_renew(Logins *logins, const Caller *earlier, Arena *arena, Error *err)
{
    const ClusterState *state = cluster_state(logins->node->cluster, arena);
    Str name = identity_username(earlier), id = identity_key_id(earlier);
    const Json *key = id.len ? login_record(state, DEFINITION_API_KEY, id) : NULL;
    if (json_get_flag(login_record(state, DEFINITION_USER, name), "enabled") &&
        (!id.len || (key && api_key_is_active(key))))
        return find_caller(logins, state, id.len ? LOGIN_API_KEY : LOGIN_PASSWORD,
                           id.len ? id : name, arena, err);
    error_set(err, ERR_FORBIDDEN, "the login of [%.*s] that started this has ended", STR_ARG(name));
    return NULL;
}

/* Empty for one who may not log in. */
static Str hash_of_user(const ClusterState *state, Str name)
{
    const Json *user = login_record(state, DEFINITION_USER, name);
    return json_get_flag(user, "enabled") ? json_get_text(user, "password_hash") : STR_NONE;
}

static bool check_password(Logins *logins, Str hash, Str password, Str peer, bool *matches,
                           Error *err)
{
    Proof anywhere = proof_of(logins->proofs, hash, password, STR_NONE);
    *matches = proofs_have(logins->proofs, anywhere);
    if (!*matches && !password_verify(hash, password, matches, err))
        return false;
    if (*matches) {
        proofs_add(logins->proofs, anywhere);
        proofs_add(logins->proofs, proof_of(logins->proofs, hash, password, peer));
    }
    return true;
}

/* A proof skips the throttle only for an address that has offered the password before. Otherwise
 * anyone could guess at full speed, by taking silence for failure. */
static const Caller *by_password(Logins *logins, Login login, Str peer, Arena *scratch,
                                 Arena *arena, Error *err)
{
    const ClusterState *state = cluster_state(logins->node->cluster, scratch);
    Proof proof = proof_of(logins->proofs, hash_of_user(state, login.name), login.secret, peer);
    if (proofs_have(logins->proofs, proof))
        return find_caller(logins, state, LOGIN_PASSWORD, login.name, arena, err);
    if (!throttle_enter(logins->throttle, peer, err))
        return NULL;
    state = cluster_state(logins->node->cluster, scratch);
    bool matches;
    bool ok =
        check_password(logins, hash_of_user(state, login.name), login.secret, peer, &matches, err);
    if (ok && !matches) {
        log_failure(logins, "user",
                    login_record(state, DEFINITION_USER, login.name) ? login.name : STR_NONE, peer);
        error_set(err, ERR_UNAUTHORIZED, "unable to authenticate user [%.*s]", STR_ARG(login.name));
    }
    throttle_leave(logins->throttle, peer, ok && !matches);
    return matches ? find_caller(logins, state, LOGIN_PASSWORD, login.name, arena, err) : NULL;
}

static bool decode(Str encoded, Arena *scratch, Login *login, Error *err)
{
    return login_decode(encoded, scratch, login) ||
           error_set(err, ERR_UNAUTHORIZED,
                     "unable to authenticate with credentials that are not base64 of a name, a "
                     "colon and a secret");
}

const Caller *logins_authenticate(Logins *logins, Str header, Str peer, Arena *arena, Error *err)
{
    Str encoded;
    LoginScheme scheme = authorization_scheme(header, &encoded);
    if (scheme == LOGIN_NONE) {
        error_set(err, ERR_UNAUTHORIZED, "missing %sauthentication credentials",
                  header.len ? "Basic or ApiKey " : "");
        return NULL;
    }
    Arena *scratch = arena_create(NULL);
    Login login;
    const Caller *caller = NULL;
    if (decode(encoded, scratch, &login, err))
        caller = scheme == LOGIN_API_KEY ? by_key(logins, login, false, peer, scratch, arena, err)
                                         : by_password(logins, login, peer, scratch, arena, err);
    arena_free(scratch);
    return caller;
}

const Caller *logins_cross_cluster_caller(Logins *logins, Str encoded, Arena *arena, Error *err)
{
    Arena *scratch = arena_create(NULL);
    Login login;
    const Caller *caller = decode(encoded, scratch, &login, err)
                               ? by_key(logins, login, true, STR_NONE, scratch, arena, err)
                               : NULL;
    arena_free(scratch);
    return caller;
}
