#include "support/test_etcd.h"
#include "base/wait.h"
#include "cluster/store/etcd/etcd_store.h"
#include "support/test.h"
#include <arpa/inet.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PATIENCE_MILLIS = 60000, PAUSE_MILLIS = 2 };

void test_pause(int *rounds)
{
    assert_true(++*rounds < PATIENCE_MILLIS / PAUSE_MILLIS);
    usleep(PAUSE_MILLIS * 1000);
}

/* Below the range of outgoing connections, so that it stays free over a restart. */
static int free_port(Rng *rng)
{
    for (;;) {
        int port = 10000 + (int)rng_below(rng, 22000), probe = socket(AF_INET, SOCK_STREAM, 0);
        struct sockaddr_in address = {.sin_family = AF_INET,
                                      .sin_port = htons((uint16_t)port),
                                      .sin_addr.s_addr = htonl(INADDR_LOOPBACK)};
        bool is_free = bind(probe, (struct sockaddr *)&address, sizeof address) == 0;
        close(probe);
        if (is_free)
            return port;
    }
}

static pid_t spawn(const char *const *command)
{
    pid_t process = fork();
    assert_true(process >= 0);
    if (process == 0) {
        prctl(PR_SET_PDEATHSIG, SIGKILL);
        execvp(command[0], (char *const *)command);
        _exit(127);
    }
    return process;
}

static void kill_etcd(TestEtcd *etcd)
{
    if (etcd->process && kill(etcd->process, SIGKILL) == 0)
        waitpid(etcd->process, NULL, 0);
    etcd->process = 0;
}

const char *test_etcd_path(TestEtcd *etcd, const char *name)
{
    return arena_format(etcd->arena, "%s/%s", etcd->folder, name).ptr;
}

const Json *test_etcd_call(TestEtcd *etcd, const char *path, const char *body)
{
    Error err;
    EtcdCall call = {path, str_from(body), .deadline = clock_millis() + PATIENCE_MILLIS};
    const Json *reply = link_call(&etcd->link, &call, etcd->arena, &err);
    assert_ok(reply, err);
    return reply;
}

void test_etcd_restart(TestEtcd *etcd, const char *data)
{
    kill_etcd(etcd);
    const char *url = setting_str(&setting_etcd_endpoints, &etcd->settings).ptr;
    const char *peer = arena_format(etcd->arena, "http://127.0.0.1:%d", etcd->ports[1]).ptr;
    etcd->process = spawn((const char *[]){
        "etcd", "--data-dir", test_etcd_path(etcd, data), "--listen-client-urls", url,
        "--advertise-client-urls", url, "--listen-peer-urls", peer, "--logger=zap", "--log-outputs",
        test_etcd_path(etcd, "log"), "--heartbeat-interval=10", "--election-timeout=100", NULL});
    test_etcd_call(etcd, "kv/range", "{\"key\":\"AA==\"}");
}

void test_etcd_copy(TestEtcd *etcd, const char *data, const char *copy)
{
    kill_etcd(etcd);
    int status;
    waitpid(spawn((const char *[]){"cp", "-a", test_etcd_path(etcd, data),
                                   test_etcd_path(etcd, copy), NULL}),
            &status, 0);
    assert_int_equal(status, 0);
    test_etcd_restart(etcd, data);
}

int test_etcd_set_up(void **state)
{
    Arena *arena = arena_create(NULL);
    TestEtcd *etcd = *state = arena_new(arena, TestEtcd);
    Rng rng = {(uint64_t)getpid() << 32 | (uint32_t)clock_millis()};
    *etcd = (TestEtcd){.arena = arena, .folder = temp_folder_create()};
    while (etcd->ports[0] == etcd->ports[1])
        for (size_t i = 0; i < COUNT_OF(etcd->ports); i++)
            etcd->ports[i] = free_port(&rng);
    settings_put(arena, &etcd->settings, STR("etcd.endpoints"),
                 arena_format(arena, "http://127.0.0.1:%d", etcd->ports[0]));
    Error err;
    Gateway *gateway = gateway_create(&etcd->settings, &err);
    assert_ok(gateway, err);
    link_open(&etcd->link, gateway, STR("test"), arena);
    test_etcd_restart(etcd, "etcd");
    return 0;
}

int test_etcd_tear_down(void **state)
{
    TestEtcd *etcd = *state;
    kill_etcd(etcd);
    link_close(&etcd->link);
    gateway_free(etcd->link.gateway);
    temp_folder_remove(etcd->folder);
    arena_free(etcd->arena);
    return 0;
}

static void on_news(void *context, const StoreNews *news)
{
    TestNode *node = context;
    pthread_mutex_lock(&node->lock);
    if (news->is_whole)
        node->keys = (StrMap){0};
    VEC_FOR_EACH(entry, &news->entries) {
        StoreEntry copy = {.key = arena_copy_str(node->arena, entry->key),
                           .value = arena_copy_str(node->arena, entry->value),
                           .revision = entry->revision};
        str_map_put(node->arena, &node->keys, copy.key,
                    entry->value.ptr ? arena_copy(node->arena, &copy, sizeof copy) : NULL);
    }
    node->wholes += news->is_whole;
    node->revision = news->revision;
    pthread_mutex_unlock(&node->lock);
}

TestNode *test_node_open(TestEtcd *etcd, const char *name, Error *err)
{
    Store *store = etcd_store_open(&etcd->settings, STR("test"), test_etcd_path(etcd, name), err);
    if (!store)
        return NULL;
    Arena *arena = arena_create(NULL);
    TestNode *node = arena_new(arena, TestNode);
    *node = (TestNode){.store = store, .arena = arena, .lock = PTHREAD_MUTEX_INITIALIZER};
    return node;
}

void test_node_watch(TestNode *node)
{
    Error err;
    assert_ok(node->store->type->watch(node->store, on_news, node, &err), err);
}

TestNode *test_node_start(TestEtcd *etcd, const char *name)
{
    Error err;
    TestNode *node = test_node_open(etcd, name, &err);
    assert_ok(node, err);
    test_node_watch(node);
    return node;
}

void test_node_stop(TestNode *node)
{
    node->store->type->close(node->store);
    arena_free(node->arena);
}

static bool has_reached(TestNode *node, int64_t revision)
{
    pthread_mutex_lock(&node->lock);
    bool has = node->revision >= revision;
    pthread_mutex_unlock(&node->lock);
    return has;
}

ErrorKind test_node_commit(TestNode *node, StoreCommit commit)
{
    Error err;
    int64_t revision;
    bool ok = node->store->type->commit(node->store, &commit, &revision, &err);
    if (ok || err.kind == ERR_VERSION_CONFLICT)
        WAIT_UNTIL(has_reached(node, revision));
    return ok ? ERR_NONE : err.kind;
}

void test_node_put(TestNode *node, const char *key, const char *value)
{
    StoreEntry entry = {.key = str_from(key), .value = str_from(value)};
    WAIT_UNTIL(test_node_commit(node, (StoreCommit){.entries = {&entry, 1, 1}}) == ERR_NONE);
}

StoreEntry test_node_get(TestNode *node, const char *key)
{
    pthread_mutex_lock(&node->lock);
    const StoreEntry *entry = str_map_get(&node->keys, str_from(key));
    pthread_mutex_unlock(&node->lock);
    return entry ? *entry : (StoreEntry){0};
}
