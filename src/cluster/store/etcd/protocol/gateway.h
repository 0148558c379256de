/* Calls to etcd's members. A call that is slow to be answered goes to the next member as well, and
 * the first answer wins, so every request must be safe to apply more than once. */
#pragma once
#include "base/settings.h"
#include "http/transfers.h"
#include "json/json.h"
#include <stdatomic.h>

/* The endpoints and the login, shared by all threads. */
typedef struct Gateway Gateway;

Gateway *gateway_create(const Settings *settings, Error *err);
void gateway_free(Gateway *gateway);

/* The connections of one thread at a time. */
typedef struct EtcdLink {
    Gateway *gateway;
    HttpTransfers *transfers;
    Str prefix;      /* Of all the cluster's keys. */
    size_t endpoint; /* That gave the last answer. */
    atomic_bool is_interrupted;
} EtcdLink;

void link_open(EtcdLink *link, Gateway *gateway, Str cluster_name, Arena *arena);
void link_close(EtcdLink *link);
/* Fails the present call and all later ones. Safe from any thread. */
void link_interrupt(EtcdLink *link);

typedef struct EtcdCall {
    const char *path; /* Such as "kv/txn". */
    Str body;
    int64_t deadline; /* By clock_millis. */
    bool is_heavy;    /* A healthy member may take seconds. */
    bool is_pinned;   /* Only for the link's `endpoint`, and tried once. */
} EtcdCall;

/* Fails with ERR_NO_LEADER if no member gives an answer in time. */
const Json *link_call(EtcdLink *link, const EtcdCall *call, Arena *arena, Error *err);
/* Starts a call to the link's `endpoint`, whose reply is a line for each message. */
HttpTransfer *link_stream(EtcdLink *link, const char *path, Str body);
