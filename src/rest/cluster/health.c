/* `_cluster/health` and `_cluster/pending_tasks`. */
#include "node/health.h"
#include "cluster/allocation/allocation.h"
#include "cluster/allocation/expansion.h"
#include "node/node.h"
#include "rest/call.h"

typedef enum Level { LEVEL_CLUSTER, LEVEL_INDICES, LEVEL_SHARDS } Level;

/* The number of nodes is right if it compares with `count` in one of the allowed ways. */
typedef struct NodeCondition {
    int64_t count;
    bool less, equal, more;
} NodeCondition;

typedef struct Wanted {
    int status;
    int64_t active_shards; /* Negative for all. */
    NodeCondition nodes;
    bool no_relocating, no_initializing;
    int events; /* Negative unless asked for. */
    int64_t timeout_millis;
    int level;
    IndicesOptions options;
} Wanted;

/* Such as `2`, `>=2` or `ge(2)`. */
static bool read_node_condition(Str text, NodeCondition *condition, Error *err)
{
    static const struct {
        const char *symbol, *function;
        NodeCondition condition;
    } forms[] = {{">=", "ge(", {.equal = true, .more = true}},
                 {"<=", "le(", {.less = true, .equal = true}},
                 {">", "gt(", {.more = true}},
                 {"<", "lt(", {.less = true}},
                 {"", "eq(", {.equal = true}}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        bool is_call =
            str_starts_with(text, str_from(forms[i].function)) && str_ends_with(text, STR(")"));
        if (!is_call && !str_starts_with(text, str_from(forms[i].symbol)))
            continue;
        *condition = forms[i].condition;
        if (str_to_int64(is_call ? str_slice(text, 3, text.len - 1)
                                 : str_skip(text, strlen(forms[i].symbol)),
                         &condition->count))
            return true;
        break;
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Failed to parse parameter [wait_for_nodes] with value [%.*s]", STR_ARG(text));
}

static bool read_wanted(const RestCall *call, Wanted *wanted, Error *err)
{
    *wanted = (Wanted){.status = HEALTH_RED,
                       .nodes = {.equal = true, .more = true},
                       .events = -1,
                       .timeout_millis = HEALTH_WAIT_MILLIS,
                       .options = INDICES_OPTIONS_METADATA(0)};
    wanted->options.expand_hidden = true;
    Str nodes = rest_param(call, "wait_for_nodes");
    if (str_is(rest_param(call, "wait_for_active_shards"), "all"))
        wanted->active_shards = -1;
    else if (!rest_param_int(call, "wait_for_active_shards", &wanted->active_shards, err))
        return false;
    return rest_param_choice(call, "wait_for_status",
                             (const char *const[]){"green", "yellow", "red", NULL}, &wanted->status,
                             err) &&
           rest_param_choice(call, "level",
                             (const char *const[]){"cluster", "indices", "shards", NULL},
                             &wanted->level, err) &&
           rest_param_choice(call, "wait_for_events",
                             (const char *const[]){"immediate", "urgent", "high", "normal", "low",
                                                   "languid", NULL},
                             &wanted->events, err) &&
           rest_param_bool(call, "wait_for_no_relocating_shards", &wanted->no_relocating, err) &&
           rest_param_bool(call, "wait_for_no_initializing_shards", &wanted->no_initializing,
                           err) &&
           rest_param_millis(call, "timeout", &wanted->timeout_millis, err) &&
           rest_param_indices_options(call, &wanted->options, err) &&
           (!nodes.ptr || read_node_condition(nodes, &wanted->nodes, err));
}

static void put_counts(JsonWriter *out, const Health *health)
{
    json_put_int(out, "active_shards", health->active);
    json_put_int(out, "relocating_shards", health->relocating);
    json_put_int(out, "initializing_shards", health->initializing);
    json_put_int(out, "unassigned_shards", health->unassigned);
    json_put_int(out, "unassigned_primary_shards", health->unassigned_primaries);
}

static void put_shards(JsonWriter *out, Index *index, Arena *arena)
{
    json_put_object(out, "shards");
    for (int number = 0; number < index_shard_count(index); number++) {
        Health health = {0};
        health_add(&health, index, number, arena);
        json_put_object(out, arena_format(arena, "%d", number).ptr);
        json_put_text(out, "status", health_status_name(health.status));
        json_put_bool(out, "primary_active", health.active_primaries);
        put_counts(out, &health);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_indices(JsonWriter *out, IndexList indices, Level level, Arena *arena)
{
    json_put_object(out, "indices");
    VEC_FOR_EACH(index, &indices) {
        Health health = {0};
        health_add(&health, *index, ALL_SHARDS, arena);
        json_key_str(out, index_name(*index));
        json_begin_object(out);
        json_put_text(out, "status", health_status_name(health.status));
        json_put_int(out, "number_of_shards", index_shard_count(*index));
        json_put_int(out, "number_of_replicas", index_meta(*index, arena)->replica_count);
        json_put_int(out, "active_primary_shards", health.active_primaries);
        put_counts(out, &health);
        if (level == LEVEL_SHARDS)
            put_shards(out, *index, arena);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_cluster(JsonWriter *out, Node *node, const Health *health, int64_t nodes,
                        bool timed_out)
{
    json_put_string(out, "cluster_name", node->cluster_name);
    json_put_text(out, "status", health_status_name(health->status));
    json_put_bool(out, "timed_out", timed_out);
    json_put_int(out, "number_of_nodes", nodes);
    json_put_int(out, "number_of_data_nodes", nodes);
    json_put_int(out, "active_primary_shards", health->active_primaries);
    put_counts(out, health);
    json_put_int(out, "delayed_unassigned_shards", health->delayed);
    json_put_int(out, "number_of_pending_tasks", 0);
    json_put_int(out, "number_of_in_flight_fetch", 0);
    json_put_int(out, "task_max_waiting_in_queue_millis", 0);
    json_put_double(out, "active_shards_percent_as_number", health_active_percent(health));
    StoreTrouble trouble = node_store_trouble(node);
    if (!trouble.status)
        return;
    json_put_object(out, "metadata_store");
    json_put_text(out, "status", trouble.status);
    json_put_text(out, "reason", trouble.reason);
    json_end_object(out);
}

/* Whether the leader has yet to act on these indices, as right after a change of settings. */
static bool has_work_ahead(Node *node, const ClusterState *state, IndexList indices, Arena *arena)
{
    Settings settings = node_settings_now(node, arena);
    AllocationPlan plan = allocation_plan(allocator_create(arena), state, &settings, 1, arena);
    StrMap edited = {0};
    VEC_FOR_EACH(edit, &plan.edits)
        str_map_put(arena, &edited, edit->index, edit);
    IndexMetaList expanding = expansion_due(state, &settings, arena);
    VEC_FOR_EACH(meta, &expanding)
        str_map_put(arena, &edited, (*meta)->name, meta);
    VEC_FOR_EACH(index, &indices)
        if (str_map_get(&edited, index_name(*index)))
            return true;
    return false;
}

static bool is_met(const Wanted *wanted, const Health *health, int64_t nodes)
{
    NodeCondition condition = wanted->nodes;
    return (nodes < condition.count   ? condition.less
            : nodes > condition.count ? condition.more
                                      : condition.equal) &&
           (int)health->status <= wanted->status &&
           !(wanted->no_relocating && (health->relocating || health->handovers)) &&
           !(wanted->no_initializing && health->initializing) &&
           (wanted->active_shards < 0 ? health->unassigned + health->initializing == 0
                                      : health->active >= wanted->active_shards);
}

/* Replies if the wait is over. */
static bool look(RestCall *call, const Wanted *wanted, bool is_late, Arena *scratch, bool *replied,
                 Error *err)
{
    Node *node = call->node;
    const ClusterState *state = cluster_state(node->cluster, scratch);
    int64_t nodes = (int64_t)state->members->len;
    IndexList indices = {0};
    bool found =
        node_resolve(node, rest_param_list(call, "index"), wanted->options, scratch, &indices, err);
    if (!found && err->kind != ERR_INDEX_NOT_FOUND)
        return false;
    Health health = health_of_cluster(node, indices, scratch);
    health.status = found ? health.status : HEALTH_RED;
    bool awaits_leader = wanted->no_relocating || wanted->events >= 0;
    /* The figures may be newer than `state`, which then proves nothing about what lies ahead. */
    bool met = found && is_met(wanted, &health, nodes) &&
               !(awaits_leader && !node_store_trouble(node).status &&
                 (has_work_ahead(node, state, indices, scratch) ||
                  (!is_late && cluster_state(node->cluster, scratch) != state)));
    *replied = met || is_late;
    if (!*replied)
        return task_check(&call->task, err);
    call->status = met ? 200 : 408;
    json_begin_object(&call->out);
    put_cluster(&call->out, node, &health, nodes, !met);
    if (wanted->level != LEVEL_CLUSTER)
        put_indices(&call->out, indices, (Level)wanted->level, scratch);
    json_end_object(&call->out);
    return true;
}

static bool get_health(RestCall *call, Error *err)
{
    Wanted wanted;
    if (!read_wanted(call, &wanted, err))
        return false;
    call->reads_only = true;
    Arena *scratch = arena_create_child(call->arena);
    HealthWait wait = health_wait_begin(call->node, wanted.timeout_millis);
    for (bool replied = false, is_late = false;
         look(call, &wanted, is_late, scratch, &replied, err); is_late = !health_wait_more(&wait)) {
        if (replied)
            return true;
        arena_reset(scratch);
    }
    return false;
}

/* There is no queue: each node makes its own changes, under a lock in the store. */
static bool get_pending_tasks(RestCall *call, Error *err UNUSED)
{
    json_raw(&call->out, STR("{\"tasks\":[]}"));
    return true;
}

#define HEALTH_PARAMS                                                                     \
    "level local expand_wildcards wait_for_status wait_for_nodes wait_for_active_shards " \
    "wait_for_events wait_for_no_relocating_shards "                                      \
    "wait_for_no_initializing_shards " REST_TIMEOUT_PARAMS

ROUTE_LIST(health_routes,
           {HTTP_GET, "/_cluster/health", get_health, BODY_NONE, HEALTH_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cluster/health/{index}", get_health, BODY_NONE, HEALTH_PARAMS,
            NEED_MONITOR},
           {HTTP_GET, "/_cluster/pending_tasks", get_pending_tasks, BODY_NONE,
            "local master_timeout", NEED_MONITOR});
