#include "node/health.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "node/node.h"
#include "rest/call.h"
#include <unistd.h>

enum { DEFAULT_WAIT_MILLIS = 30000, POLL_MICROS = 20000 };
typedef enum Level { LEVEL_CLUSTER, LEVEL_INDICES, LEVEL_SHARDS } Level;

typedef struct Wanted {
    int status;
    int64_t active_shards; /* Negative for all. */
    bool nodes_met;
    int64_t timeout_millis;
    int level;
    IndicesOptions options;
} Wanted;

/* Such as `2`, `>=2` or `ge(2)`, of a cluster with one node. */
static bool read_node_condition(Str text, bool *met, Error *err)
{
    static const struct {
        const char *symbol, *function;
        bool less, equal, more;
    } forms[] = {{">=", "ge(", 0, 1, 1},
                 {"<=", "le(", 1, 1, 0},
                 {">", "gt(", 0, 0, 1},
                 {"<", "lt(", 1, 0, 0},
                 {"", "eq(", 0, 1, 0}};
    for (size_t i = 0; i < COUNT_OF(forms); i++) {
        bool is_call =
            str_starts_with(text, str_from(forms[i].function)) && str_ends_with(text, STR(")"));
        if (!is_call && !str_starts_with(text, str_from(forms[i].symbol)))
            continue;
        int64_t count;
        if (!str_to_int64(is_call ? str_slice(text, 3, text.len - 1)
                                  : str_skip(text, strlen(forms[i].symbol)),
                          &count))
            break;
        *met = count > 1 ? forms[i].less : count == 1 ? forms[i].equal : forms[i].more;
        return true;
    }
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "Failed to parse parameter [wait_for_nodes] with value [%.*s]", STR_ARG(text));
}

static bool read_wanted(const RestCall *call, Wanted *wanted, Error *err)
{
    *wanted = (Wanted){.status = HEALTH_RED,
                       .nodes_met = true,
                       .timeout_millis = DEFAULT_WAIT_MILLIS,
                       .options = {.allow_no_indices = true,
                                   .expand_open = true,
                                   .expand_closed = true,
                                   .expand_hidden = true,
                                   .allow_closed = true}};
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
           rest_param_millis(call, "timeout", &wanted->timeout_millis, err) &&
           rest_param_indices_options(call, &wanted->options, err) &&
           (!nodes.ptr || read_node_condition(nodes, &wanted->nodes_met, err));
}

static void put_counts(JsonWriter *out, const Health *health)
{
    json_put_int(out, "active_shards", health->active);
    json_put_int(out, "relocating_shards", 0);
    json_put_int(out, "initializing_shards", 0);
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
        json_put_bool(out, "primary_active", health.active);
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
        json_put_int(out, "active_primary_shards", health.active);
        put_counts(out, &health);
        if (level == LEVEL_SHARDS)
            put_shards(out, *index, arena);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_cluster(JsonWriter *out, const Node *node, const Health *health, bool timed_out)
{
    json_put_string(out, "cluster_name", node->cluster_name);
    json_put_text(out, "status", health_status_name(health->status));
    json_put_bool(out, "timed_out", timed_out);
    json_put_int(out, "number_of_nodes", 1);
    json_put_int(out, "number_of_data_nodes", 1);
    json_put_int(out, "active_primary_shards", health->active);
    put_counts(out, health);
    json_put_int(out, "delayed_unassigned_shards", 0);
    json_put_int(out, "number_of_pending_tasks", 0);
    json_put_int(out, "number_of_in_flight_fetch", 0);
    json_put_int(out, "task_max_waiting_in_queue_millis", 0);
    json_put_double(out, "active_shards_percent_as_number", health_active_percent(health));
}

/* Replies if the wait is over. */
static bool look(RestCall *call, const Wanted *wanted, Arena *scratch, bool *replied, Error *err)
{
    IndexList indices = {0};
    Health health = {0};
    bool found = node_resolve(call->node, rest_param_list(call, "index"), wanted->options, scratch,
                              &indices, err);
    if (!found && err->kind != ERR_INDEX_NOT_FOUND)
        return false;
    health.status = found ? HEALTH_GREEN : HEALTH_RED;
    VEC_FOR_EACH(index, &indices)
        health_add(&health, *index, ALL_SHARDS, scratch);
    bool met = found && wanted->nodes_met && (int)health.status <= wanted->status &&
               (wanted->active_shards < 0 ? health.unassigned == 0
                                          : health.active >= wanted->active_shards);
    *replied =
        met || (clock_nanos() - call->task.start_nanos) / NANOS_PER_MILLI >= wanted->timeout_millis;
    if (!*replied)
        return task_check(&call->task, err);
    call->status = met ? 200 : 408;
    json_begin_object(&call->out);
    put_cluster(&call->out, call->node, &health, !met);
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
    for (bool replied = false; look(call, &wanted, scratch, &replied, err);) {
        if (replied)
            return true;
        arena_reset(scratch);
        bool held = cpu_pause();
        usleep(POLL_MICROS);
        cpu_resume(held);
    }
    return false;
}

#define HEALTH_PARAMS                                                                     \
    "level local expand_wildcards wait_for_status wait_for_nodes wait_for_active_shards " \
    "wait_for_events wait_for_no_relocating_shards "                                      \
    "wait_for_no_initializing_shards " REST_TIMEOUT_PARAMS

ROUTE_LIST(health_routes, {HTTP_GET, "/_cluster/health", get_health, BODY_NONE, HEALTH_PARAMS},
           {HTTP_GET, "/_cluster/health/{index}", get_health, BODY_NONE, HEALTH_PARAMS});
