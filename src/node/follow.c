#include "node/follow.h"
#include "base/log.h"
#include "cluster/edit.h"
#include "node/admin/sealing.h"
#include "node/copy/reconcile.h"
#include "node/lifecycle/runner.h"
#include "node/search/pins.h"

enum { FOLLOW_MILLIS = 3000 };

static void release_index(void *index)
{
    index_release(index);
}

/* Closing it waits for its writers, who may be waiting for this thread. */
static void unlist(Node *node, Index *index, const ClusterState *next)
{
    index->deleted = cluster_state_has_tombstone(next, index->uuid);
    index->unlisted = true;
    index_list_remove(node, index);
    index_interrupt(index);
    pins_drop_index(node->pins, index->uuid);
    if (index->deleted)
        log_info("[%.*s] deleted", STR_ARG(index->name));
    errand_start(&node->closing, release_index, index);
}

/* Only this thread changes the list, and the members of an Index that are read here. */
static Index *listed_at(const Node *node, size_t at)
{
    return at < node->indices.len ? node->indices.items[at] : NULL;
}

/* An index is listed before a state names it, and until none does. */
static void prepare(void *context, const ClusterState *next)
{
    Node *node = context;
    for (size_t i = 0, at = 0; i < next->len; i++, at++) {
        const IndexMeta *meta = next->items[i];
        Index *index;
        while ((index = listed_at(node, at)) && index->meta != meta &&
               str_compare(index->name, meta->name) < 0)
            at++;
        bool is_listed = index && (index->meta == meta || str_equals(index->uuid, meta->uuid));
        if (index && !is_listed && str_equals(index->name, meta->name))
            unlist(node, index, next);
        if (!is_listed)
            index_list_add(node, index_new(node, meta, next->routes[i]));
        else if (index->meta != meta || index->routes != next->routes[i])
            index_update(index, meta, next->routes[i]);
    }
}

static void follow_members(Node *node, const Members *members)
{
    Arena *scratch = arena_create(NULL);
    PeerAddress *peers = arena_array(scratch, PeerAddress, members->len);
    for (size_t i = 0; i < members->len; i++) {
        const Member *member = &members->items[i];
        peers[i] = (PeerAddress){member->id, member->session, member->transport_url};
    }
    transport_set_peers(node->transport, peers, members->len);
    pins_drop_orphans(node->pins, members);
    if (members->len > 1)
        node_share_keys_soon(node);
    arena_free(scratch);
}

static bool are_same_runs(const Members *a, const Members *b)
{
    bool same = a->len == b->len;
    for (size_t i = 0; same && a != b && i < a->len; i++)
        same = str_equals(a->items[i].session, b->items[i].session);
    return same;
}

static void reconcile_changed(Index *index, const RouteTable *before, bool all)
{
    for (int number = 0; (all || before != index->routes) && number < index->shard_count; number++)
        if (all || route_table_at(before, number) != route_table_at(index->routes, number))
            copy_reconcile_soon(&index->copies[number]);
}

static void follow(void *context, const ClusterState *previous, const ClusterState *next)
{
    Node *node = context;
    bool members_changed = !previous || !are_same_runs(previous->members, next->members);
    if (members_changed)
        follow_members(node, next->members);
    if (!previous ||
        previous->definitions[DEFINITION_SETTINGS] != next->definitions[DEFINITION_SETTINGS])
        node_follow_settings(node, next);
    for (size_t i = 0, old = 0; i < node->indices.len;) {
        Index *index = node->indices.items[i];
        if (i >= next->len || next->items[i] != index->meta) {
            unlist(node, index, next);
            continue;
        }
        while (previous && old < previous->len && previous->items[old] != index->meta &&
               str_compare(previous->items[old]->name, index->name) < 0)
            old++;
        bool was_known = previous && old < previous->len &&
                         (previous->items[old] == index->meta ||
                          str_equals(previous->items[old]->uuid, index->uuid));
        reconcile_changed(index, was_known ? previous->routes[old] : NULL, members_changed);
        i++;
    }
    lifecycle_wake(node->lifecycle);
}

void node_follow_cluster(Node *node)
{
    cluster_listen(node->cluster, (ClusterListener){prepare, follow, node});
    backlog_await(&node->reconciling);
}

void node_stop_following(Node *node)
{
    cluster_listen(node->cluster, (ClusterListener){0});
}

bool node_await_revision(Node *node, int64_t revision, Error *err)
{
    return cluster_await_revision(node->cluster, revision, FOLLOW_MILLIS) ||
           error_set(err, ERR_NODE_UNREACHABLE, "node [%.*s] lags behind the cluster's metadata",
                     STR_ARG(node->name));
}

void node_await_peers(Node *node, int64_t revision)
{
    Arena *scratch = arena_create(NULL);
    const Members *members = cluster_state(node->cluster, scratch)->members;
    VEC(PeerCall) calls = {0};
    VEC_FOR_EACH(member, members)
        if (!str_is(member->id, node->id))
            vec_push(
                scratch, &calls,
                (PeerCall){member->id, &follow_action, revision, .timeout_millis = FOLLOW_MILLIS});
    if (calls.len)
        peer_call_all(node, calls.items, calls.len, scratch, NULL, NULL);
    arena_free(scratch);
}

/* The transport has waited for the call's revision, which is all that was asked. */
static bool on_follow(PeerRequest *request, Error *err)
{
    return peer_check_read(&request->in, err);
}

const PeerAction follow_action = {"cluster/follow", on_follow, PEER_RESERVED | PEER_NO_SLOT};
