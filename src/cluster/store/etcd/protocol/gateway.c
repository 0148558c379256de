#include "cluster/store/etcd/protocol/gateway.h"
#include "base/file.h"
#include "base/memory.h"
#include "base/wait.h"
#include "cluster/store/etcd/etcd_store.h"
#include "cluster/store/etcd/protocol/reply.h"
#include "http/url.h"
#include "json/writer.h"

enum {
    STAGGER_MILLIS = 250,
    HEAVY_STAGGER_MILLIS = 2000,
    ROUND_PAUSE_MILLIS = 100,
    ATTEMPTS_MAX = 16,
    LOGINS_MAX = 3,
};

struct Gateway {
    Arena *arena;
    StrList endpoints;
    HttpTlsFiles tls;
    Str login; /* The body of a request for a token; empty if there is no user. */
    atomic_size_t preferred;
    pthread_mutex_t lock;
    char *authorization; /* A header; NULL while there is no token. */
};

static bool read_endpoints(Gateway *gateway, const Settings *settings, Error *err)
{
    StrList given = setting_list(&setting_etcd_endpoints, settings, gateway->arena);
    gateway->endpoints = (StrList){arena_array(gateway->arena, Str, given.len), given.len};
    for (size_t i = 0; i < given.len; i++) {
        Str url = given.items[i];
        url.len -= str_ends_with(url, STR("/"));
        if (str_find(url, '@') != STR_NOT_FOUND)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[etcd.endpoints] must hold no login: set [etcd.username] and "
                             "[etcd.password_file]");
        if (!str_starts_with(url, STR("http://")) && !str_starts_with(url, STR("https://")))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "an etcd endpoint must be like http://127.0.0.1:2379, not [%.*s]",
                             STR_ARG(url));
        gateway->endpoints.items[i] = arena_copy_str(gateway->arena, url);
    }
    return given.len || error_set(err, ERR_ILLEGAL_ARGUMENT, "[etcd.endpoints] names no endpoint");
}

/* Leaves both results empty if the setting is. Reading it now makes a wrong path a clear error. */
static bool read_file_setting(const Setting *setting, const Settings *settings, Arena *arena,
                              const char **path, Str *content, Error *err)
{
    Str given = setting_str(setting, settings);
    if (!given.len)
        return true;
    Buf bytes = {0};
    *path = arena_copy_str(arena, given).ptr;
    bool ok = file_read_whole(*path, &bytes, err);
    if (ok && content)
        *content = buf_move_to_arena(&bytes, arena);
    buf_free(&bytes);
    return ok;
}

static bool read_tls(Gateway *gateway, const Settings *settings, Error *err)
{
    HttpTlsFiles *tls = &gateway->tls;
    Arena *arena = gateway->arena;
    if (!read_file_setting(&setting_etcd_authorities, settings, arena, &tls->authorities, NULL,
                           err) ||
        !read_file_setting(&setting_etcd_certificate, settings, arena, &tls->certificate, NULL,
                           err) ||
        !read_file_setting(&setting_etcd_key, settings, arena, &tls->key, NULL, err))
        return false;
    if (!tls->certificate != !tls->key)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[etcd.ssl.certificate] and [etcd.ssl.key] must be set together");
    VEC_FOR_EACH(url, &gateway->endpoints)
        if ((tls->authorities || tls->key) && !str_starts_with(*url, STR("https://")))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[etcd.ssl] is set, but the endpoint [%s] is not https", url->ptr);
    return true;
}

static bool read_login(Gateway *gateway, const Settings *settings, Error *err)
{
    Str name = setting_str(&setting_etcd_username, settings), content = STR_NONE;
    Str password = setting_str(&setting_etcd_password, settings);
    const char *path = NULL;
    if (!read_file_setting(&setting_etcd_password_file, settings, gateway->arena, &path, &content,
                           err))
        return false;
    if ((password.len > 0) + (path != NULL) != (name.len > 0))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[etcd.username] goes with exactly one of [etcd.password] and "
                         "[etcd.password_file]");
    if (!name.len)
        return true;
    if (path) {
        content = str_skip_bom(content);
        str_split_next(&content, '\n', &password);
        password.len -= str_ends_with(password, STR("\r"));
    }
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "name", name);
    json_put_string(&out, "password", password);
    json_end_object(&out);
    gateway->login = buf_move_to_arena(&out.buf, gateway->arena);
    return true;
}

Gateway *gateway_create(const Settings *settings, Error *err)
{
    Arena *arena = arena_create(NULL);
    Gateway *gateway = arena_new(arena, Gateway);
    gateway->arena = arena;
    pthread_mutex_init(&gateway->lock, NULL);
    if (read_endpoints(gateway, settings, err) && read_tls(gateway, settings, err) &&
        read_login(gateway, settings, err))
        return gateway;
    gateway_free(gateway);
    return NULL;
}

void gateway_free(Gateway *gateway)
{
    pthread_mutex_destroy(&gateway->lock);
    free(gateway->authorization);
    arena_free(gateway->arena);
}

void link_open(EtcdLink *link, Gateway *gateway, Str cluster_name, Arena *arena)
{
    Buf prefix = {0};
    buf_append_str(&prefix, STR("/trawl/"));
    url_append_escaped(&prefix, cluster_name);
    buf_append_char(&prefix, '/');
    *link = (EtcdLink){.gateway = gateway,
                       .transfers = http_transfers_create(gateway->tls),
                       .prefix = buf_move_to_arena(&prefix, arena)};
}

void link_close(EtcdLink *link)
{
    http_transfers_free(link->transfers);
}

void link_interrupt(EtcdLink *link)
{
    atomic_store(&link->is_interrupted, true);
    http_transfers_wake(link->transfers);
}

static HttpTransfer *post(EtcdLink *link, size_t endpoint, const char *path, Str body)
{
    Gateway *gateway = link->gateway;
    char *url = memory_format("%s/v3/%s", gateway->endpoints.items[endpoint].ptr, path);
    pthread_mutex_lock(&gateway->lock);
    /* A member that is cut off from its leader then refuses, and ends its watches. */
    const char *headers[] = {"Content-Type: application/json", "Grpc-Metadata-hasleader: true",
                             body.ptr == gateway->login.ptr ? NULL : gateway->authorization, NULL};
    HttpTransfer *transfer = http_transfers_post(link->transfers, url, headers, body);
    pthread_mutex_unlock(&gateway->lock);
    free(url);
    return transfer;
}

HttpTransfer *link_stream(EtcdLink *link, const char *path, Str body)
{
    return post(link, link->endpoint, path, body);
}

typedef struct Attempt {
    HttpTransfer *transfer;
    size_t endpoint;
} Attempt;

typedef struct Race {
    EtcdLink *link;
    const EtcdCall *call;
    Attempt running[ATTEMPTS_MAX];
    size_t running_count, started, first_endpoint;
    int64_t next_start;
    const Json *reply;
} Race;

static void start_attempt(Race *race, int64_t now)
{
    const EtcdCall *call = race->call;
    size_t endpoint = (race->first_endpoint + race->started++) % race->link->gateway->endpoints.len;
    race->running[race->running_count++] =
        (Attempt){post(race->link, endpoint, call->path, call->body), endpoint};
    race->next_start = now + (call->is_heavy ? HEAVY_STAGGER_MILLIS : STAGGER_MILLIS);
}

static EtcdFault end_attempt(Race *race, Attempt attempt, Arena *arena, Error *err)
{
    EtcdLink *link = race->link;
    const HttpTransfer *transfer = attempt.transfer;
    EtcdFault fault = ETCD_UNAVAILABLE;
    Error why;
    if (transfer->failure)
        error_set(&why, ERR_NO_LEADER, "%s", transfer->failure);
    else
        fault = etcd_read_message(buf_str(&transfer->received), arena, &race->reply, &why);
    http_transfer_free(attempt.transfer);
    if (fault == ETCD_UNAVAILABLE) {
        error_set(err, ERR_NO_LEADER, "etcd is not available: %s: %s",
                  link->gateway->endpoints.items[attempt.endpoint].ptr, why.reason);
        bool ends_round = race->started % link->gateway->endpoints.len == 0;
        int64_t next = clock_millis() + (ends_round ? ROUND_PAUSE_MILLIS : 0);
        race->next_start = MIN(race->next_start, next);
        return fault;
    }
    if (fault != ETCD_FINE)
        *err = why;
    link->endpoint = attempt.endpoint;
    if (!race->call->is_pinned)
        atomic_store(&link->gateway->preferred, attempt.endpoint);
    return fault;
}

static EtcdFault run_race(EtcdLink *link, const EtcdCall *call, Arena *arena, const Json **reply,
                          Error *err)
{
    Gateway *gateway = link->gateway;
    Race race = {.link = link, .call = call};
    race.first_endpoint = call->is_pinned ? link->endpoint : atomic_load(&gateway->preferred);
    error_set(err, ERR_NO_LEADER, "etcd is not available: %s does not answer",
              gateway->endpoints.items[race.first_endpoint].ptr);
    EtcdFault fault = ETCD_UNAVAILABLE;
    while (fault == ETCD_UNAVAILABLE) {
        int64_t now = clock_millis();
        bool may_start = call->is_pinned ? race.started == 0 : race.running_count < ATTEMPTS_MAX;
        if (now >= call->deadline || atomic_load(&link->is_interrupted) ||
            (!may_start && race.running_count == 0))
            break;
        if (may_start && now >= race.next_start)
            start_attempt(&race, now);
        int64_t until = may_start ? MIN(race.next_start, call->deadline) : call->deadline;
        http_transfers_wait(link->transfers, until - now);
        for (size_t i = race.running_count; i-- > 0 && fault == ETCD_UNAVAILABLE;) {
            Attempt attempt = race.running[i];
            if (!attempt.transfer->has_ended)
                continue;
            race.running[i] = race.running[--race.running_count];
            fault = end_attempt(&race, attempt, arena, err);
        }
    }
    for (size_t i = 0; i < race.running_count; i++)
        http_transfer_free(race.running[i].transfer);
    *reply = race.reply;
    return fault;
}

static bool is_token(const Json *token)
{
    for (size_t i = 0; token && i < token->text.len; i++)
        if (token->text.ptr[i] <= ' ')
            return false;
    return token && token->text.len;
}

static bool log_in(EtcdLink *link, EtcdCall call, Arena *arena, Error *err)
{
    Gateway *gateway = link->gateway;
    if (!gateway->login.len)
        return error_set(err, ERR_FORBIDDEN,
                         "etcd asks for a login: set [etcd.username] and [etcd.password_file]");
    call.path = "auth/authenticate";
    call.body = gateway->login;
    const Json *reply;
    EtcdFault fault = run_race(link, &call, arena, &reply, err);
    if (fault != ETCD_FINE && fault != ETCD_NEEDS_NO_LOGIN)
        return false;
    const Json *token = json_get(reply, "token");
    pthread_mutex_lock(&gateway->lock);
    free(gateway->authorization);
    gateway->authorization =
        is_token(token) ? memory_format("Authorization: %.*s", STR_ARG(token->text)) : NULL;
    pthread_mutex_unlock(&gateway->lock);
    return true;
}

const Json *link_call(EtcdLink *link, const EtcdCall *call, Arena *arena, Error *err)
{
    for (int logins = 0;; logins++) {
        const Json *reply;
        EtcdFault fault = run_race(link, call, arena, &reply, err);
        if (fault == ETCD_FINE)
            return reply;
        if (fault != ETCD_NEEDS_LOGIN || logins == LOGINS_MAX || !log_in(link, *call, arena, err))
            return NULL;
    }
}
