/* A real etcd of one member, and nodes that follow it into a table. */
#pragma once
#include "base/map.h"
#include "cluster/store/etcd/protocol/gateway.h"
#include "cluster/store/store.h"
#include <pthread.h>

typedef struct TestEtcd {
    Arena *arena;
    char *folder;
    int ports[2];
    pid_t process;
    Settings settings;
    EtcdLink link;
} TestEtcd;

/* A cmocka fixture. */
int test_etcd_set_up(void **state);
int test_etcd_tear_down(void **state);
#define ETCD_TEST(name) cmocka_unit_test_setup_teardown(name, test_etcd_set_up, test_etcd_tear_down)

/* Kills it, and starts it on the data in this subfolder, which may be new. */
void test_etcd_restart(TestEtcd *etcd, const char *data);
void test_etcd_copy(TestEtcd *etcd, const char *data, const char *copy);
const char *test_etcd_path(TestEtcd *etcd, const char *name);
const Json *test_etcd_call(TestEtcd *etcd, const char *path, const char *body);

typedef struct TestNode {
    Store *store;
    Arena *arena;
    pthread_mutex_t lock;
    StrMap keys; /* Of StoreEntry. */
    int64_t revision;
    int wholes;
} TestNode;

/* With its mirror in the subfolder `name`. NULL if it is refused. */
TestNode *test_node_open(TestEtcd *etcd, const char *name, Error *err);
void test_node_watch(TestNode *node);
/* Both of the above, which must succeed. */
TestNode *test_node_start(TestEtcd *etcd, const char *name);
void test_node_stop(TestNode *node);
/* Commits, and unless the outcome is unknown, waits for the watcher. ERR_NONE for a success. */
ErrorKind test_node_commit(TestNode *node, StoreCommit commit);
/* A NULL `value` removes it. */
void test_node_put(TestNode *node, const char *key, const char *value);
/* Zeroed if the watcher has no such key. */
StoreEntry test_node_get(TestNode *node, const char *key);

/* For a state that must come, however slow the machine is. */
void test_pause(int *rounds);
#define WAIT_UNTIL(condition)            \
    for (int rounds_ = 0; !(condition);) \
    test_pause(&rounds_)
