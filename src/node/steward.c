#include "node/steward.h"
#include "base/log.h"
#include "base/memory.h"
#include "base/wait.h"
#include "cluster/allocation/allocation.h"
#include "cluster/allocation/expansion.h"
#include "cluster/edit.h"
#include "cluster/keys.h"
#include "node/admin/expand.h"
#include "node/copy/reconcile.h"
#include "node/transport/transport.h"

enum {
    TICK_MILLIS = 100,
    EXPANSION_RETRY_MILLIS = 1000,
    DISK_TICK_MILLIS = 2000,
    ROUTES_PER_COMMIT = 100,
    START_SLACK_MILLIS = 500
};

struct Steward {
    Node *node;
    pthread_t thread;
    pthread_mutex_t lock; /* Held for a round. */
    Arena *arena;
    Member self;
    int64_t created_millis, start_millis, disk_due_millis;
    bool is_stale; /* `self` differs from what the store has. */
    bool has_joined, saw_twin;
    _Atomic int64_t member_lease;    /* The lease under which the state shows it, by its count. */
    _Atomic int64_t member_revision; /* The first that shows it under that lease. */

    Arena *allocator_arena; /* NULL unless it leads. */
    Allocator *allocator;
    int64_t planned_revision, plan_due_millis;
    Errands expanding;
    _Atomic bool is_expanding;
};

bool node_holds_lease(Node *node)
{
    StoreStatus status = cluster_store_status(node->cluster);
    return status.holds_lease && status.leases_taken == node->steward->member_lease;
}

bool node_is_member_since(Node *node, int64_t revision)
{
    return node_holds_lease(node) && node->steward->member_revision <= revision;
}

int64_t node_uptime_millis(Node *node)
{
    return clock_millis() - node->steward->created_millis;
}

bool node_is_leader(Node *node)
{
    Arena *scratch = arena_create(NULL);
    bool leads =
        str_is(cluster_state(node->cluster, scratch)->members->leader_session, node->session);
    arena_free(scratch);
    return leads && node_holds_lease(node);
}

static void measure_disk(Steward *steward)
{
    uint64_t total, available;
    Error ignored;
    Member *self = &steward->self;
    if (clock_millis() < steward->disk_due_millis)
        return;
    steward->disk_due_millis = clock_millis() + DISK_TICK_MILLIS;
    if (!folder_space(steward->node->data_path, &total, &available, &ignored) ||
        ((int64_t)total == self->disk_total_bytes &&
         llabs((int64_t)available - self->disk_available_bytes) < (int64_t)total / 100))
        return;
    self->disk_total_bytes = (int64_t)total;
    self->disk_available_bytes = (int64_t)available;
    steward->is_stale = true;
}

static bool put_leased(Node *node, Str key, int64_t revision, Str value)
{
    StoreGuard guard = {key, revision};
    StoreEntry entry = {.key = key, .value = value, .leased = true};
    Error ignored; /* The next round tries again. */
    return cluster_commit_keys(node->cluster, &(StoreCommit){{&guard, 1, 1}, {&entry, 1, 1}},
                               &ignored);
}

/* At the start another session under this id is the last run's. Later it can only be a twin's. */
static bool keep_membership(Steward *steward, const Members *members, StoreStatus status,
                            Arena *scratch)
{
    Node *node = steward->node;
    const Member *listed = members_find(members, steward->self.id);
    bool is_own = listed && str_is(listed->session, node->session);
    if (listed && !is_own && steward->has_joined) {
        if (!steward->saw_twin)
            log_error(
                "another node has this node's id: its data folder must be a copy of this one");
        steward->saw_twin = true;
        steward->member_lease = 0;
        return false;
    }
    if (is_own && !steward->is_stale && steward->member_lease == status.leases_taken)
        return true;
    if (!put_leased(node, prefixed_key(scratch, NODE_KEY_PREFIX, steward->self.id),
                    listed ? listed->revision : 0, member_encode(&steward->self, scratch)))
        return false;
    listed = members_find(cluster_state(node->cluster, scratch)->members, steward->self.id);
    if (!listed)
        return false;
    if (!is_own || steward->member_lease != status.leases_taken)
        steward->member_revision = listed->revision;
    if (!is_own && steward->self.transport_url.len)
        log_info("joined the cluster [%.*s]", STR_ARG(node->cluster_name));
    steward->has_joined = true;
    steward->is_stale = false;
    steward->member_lease = status.leases_taken;
    return true;
}

static void commit_plan(Steward *steward, const ClusterState *state, RouteEdits edits)
{
    for (size_t at = 0; at < edits.len; at += ROUTES_PER_COMMIT) {
        size_t count = MIN(edits.len - at, (size_t)ROUTES_PER_COMMIT);
        Error ignored;
        if (!cluster_commit_routes(steward->node->cluster, (RouteEdits){edits.items + at, count, 0},
                                   state->members->leader_revision, &ignored))
            steward->plan_due_millis = clock_millis() + TICK_MILLIS / 2;
    }
}

static void expand(void *context)
{
    Steward *steward = context;
    node_expand_replicas(steward->node);
    steward->is_expanding = false;
}

/* On another thread, since elections must not wait for the lock on the metadata. */
static void start_expanding(Steward *steward)
{
    steward->plan_due_millis =
        MIN(steward->plan_due_millis, clock_millis() + EXPANSION_RETRY_MILLIS);
    if (!atomic_exchange(&steward->is_expanding, true))
        errand_start(&steward->expanding, expand, steward);
}

static void allocate(Steward *steward, const ClusterState *state, Arena *scratch)
{
    Node *node = steward->node;
    if (!steward->allocator_arena) {
        steward->allocator_arena = arena_create(NULL);
        steward->allocator = allocator_create(steward->allocator_arena);
        steward->plan_due_millis = 0;
    }
    if (state->revision == steward->planned_revision && clock_millis() < steward->plan_due_millis)
        return;
    Settings settings = node_settings_now(node, scratch);
    AllocationPlan plan =
        allocation_plan(steward->allocator, state, &settings, clock_millis(), scratch);
    steward->planned_revision = state->revision;
    steward->plan_due_millis = plan.due_millis;
    commit_plan(steward, state, plan.edits);
    if (expansion_due(state, &settings, scratch).len)
        start_expanding(steward);
    Error ignored;
    cluster_prune_tombstones(node->cluster, state, &ignored);
}

static void forget_allocator(Steward *steward)
{
    if (steward->allocator_arena)
        arena_free(steward->allocator_arena);
    steward->allocator_arena = NULL;
}

/* After an outage, nodes that are well need a lease period to show it. */
static bool is_just_after_outage(const Steward *steward, StoreStatus status)
{
    return status.reachable_millis < status.lease_millis &&
           status.reachable_millis + START_SLACK_MILLIS < clock_millis() - steward->start_millis;
}

static void lead(Steward *steward, StoreStatus status, Arena *scratch)
{
    Node *node = steward->node;
    const Members *members = cluster_state(node->cluster, scratch)->members;
    if (!members_leader(members) &&
        put_leased(node, LEADER_KEY, members->leader_revision, str_from(node->session)) &&
        steward->self.transport_url.len)
        log_info("this node is the leader");
    const ClusterState *state = cluster_state(node->cluster, scratch);
    if (!str_is(state->members->leader_session, node->session))
        forget_allocator(steward);
    else if (!is_just_after_outage(steward, status))
        allocate(steward, state, scratch);
}

static void take_round(Steward *steward)
{
    Node *node = steward->node;
    Arena *scratch = arena_create(NULL);
    pthread_mutex_lock(&steward->lock);
    StoreStatus status = cluster_store_status(node->cluster);
    measure_disk(steward);
    node_retry_copies(node);
    Error ignored;
    if (status.halt) /* A commit is what lets a store find that it is well again. */
        cluster_commit_keys(node->cluster, &(StoreCommit){0}, &ignored);
    else if (status.reachable_millis > 0 && status.holds_lease &&
             keep_membership(steward, cluster_state(node->cluster, scratch)->members, status,
                             scratch)) {
        cluster_free_stray_lock(node->cluster);
        lead(steward, status, scratch);
    }
    pthread_mutex_unlock(&steward->lock);
    arena_free(scratch);
}

static void *serve(void *context)
{
    Steward *steward = context;
    Node *node = steward->node;
    while (!node->leaving) {
        int64_t seen = cluster_revision(node->cluster);
        take_round(steward);
        cluster_await_revision(node->cluster, seen + 1, TICK_MILLIS);
    }
    return NULL;
}

static Settings own_attributes(const Node *node, Arena *arena)
{
    Str prefix = STR("node.attr.");
    Settings attributes = {0};
    VEC_FOR_EACH(entry, &node->settings)
        if (str_starts_with(entry->name, prefix))
            settings_put(arena, &attributes, str_skip(entry->name, prefix.len), entry->value);
    return attributes;
}

Steward *steward_create(Node *node)
{
    Arena *arena = arena_create_child(node->arena);
    Steward *steward = arena_new(arena, Steward);
    steward->node = node;
    steward->arena = arena;
    steward->created_millis = clock_millis();
    steward->expanding = ERRANDS_INIT;
    steward->self = (Member){.id = str_from(node->id),
                             .session = str_from(node->session),
                             .name = node->name,
                             .attributes = own_attributes(node, arena)};
    pthread_mutex_init(&steward->lock, NULL);
    return steward;
}

void steward_start(Steward *steward)
{
    Node *node = steward->node;
    steward->self.transport_url = transport_url(node->transport);
    steward->start_millis = clock_millis();
    take_round(steward);
    backlog_await(&node->reconciling);
    if (pthread_create(&steward->thread, NULL, serve, steward) != 0)
        abort();
}

void steward_stop(Steward *steward)
{
    if (steward->start_millis)
        pthread_join(steward->thread, NULL);
    errands_await(&steward->expanding);
    forget_allocator(steward);
    pthread_mutex_destroy(&steward->lock);
}

void node_set_http_url(Node *node, const char *url)
{
    Steward *steward = node->steward;
    pthread_mutex_lock(&steward->lock);
    steward->self.http_url = arena_copy_str(steward->arena, str_from(url));
    steward->is_stale = true;
    pthread_mutex_unlock(&steward->lock);
    take_round(steward);
}
