/* `_cluster/reroute`. Any node edits the routes itself, and starts over if one has changed. */
#include "cluster/allocation/commands.h"
#include "node/follow.h"
#include "node/health.h"
#include "rest/cluster/routing.h"

/* The commands of a request are one commit, as is each batch of retries. */
enum { ROUTES_PER_COMMIT = 100 };

typedef struct Reroute {
    VEC(RerouteCommand) commands;
    bool dry_run, explains, retries;
    int64_t timeout_millis;
} Reroute;

static bool read_commands(RestCall *call, const Json *list, Reroute *reroute, Error *err)
{
    if (!json_expect(list, JSON_ARRAY, err))
        return false;
    if (list->len > ROUTES_PER_COMMIT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a request may have at most [%d] commands",
                         ROUTES_PER_COMMIT);
    JSON_FOR_EACH(item, list) {
        RerouteCommand command;
        if (!reroute_command_read(item, &command, err))
            return false;
        vec_push(call->arena, &reroute->commands, command);
    }
    return true;
}

static bool read_reroute(RestCall *call, Reroute *reroute, Error *err)
{
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    JSON_FOR_EACH(member, body) {
        bool ok;
        if (json_key_is(member, "commands"))
            ok = read_commands(call, member, reroute, err);
        else if (json_key_is(member, "dry_run"))
            ok = json_read_bool(member, &reroute->dry_run, err);
        else
            ok = error_set(err, ERR_CONTENT_PARSE, "[cluster_reroute] unknown field [%.*s]",
                           STR_ARG(member->key));
        if (!ok)
            return false;
    }
    return rest_param_bool(call, "dry_run", &reroute->dry_run, err) &&
           rest_param_bool(call, "explain", &reroute->explains, err) &&
           rest_param_bool(call, "retry_failed", &reroute->retries, err) &&
           rest_param_millis(call, "timeout", &reroute->timeout_millis, err);
}

static bool check_rulings(const RerouteCommand *command, Rulings rulings, Error *err)
{
    VEC_FOR_EACH(ruling, &rulings)
        if (ruling->verdict == VERDICT_NO)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%s] of [%.*s][%d] on node [%.*s] is not allowed: %.*s",
                             reroute_command_name(command), STR_ARG(command->index), command->shard,
                             STR_ARG(command->node), STR_ARG(ruling->reason));
    return true;
}

/* With `explain`, a command that is refused is passed over. */
static bool run_commands(const Reroute *reroute, const ClusterState *state, Layout *layout,
                         JsonWriter *out, Error *err)
{
    VEC_FOR_EACH(command, &reroute->commands) {
        Rulings rulings = {0};
        if (!reroute_command_run(command, state, layout, &rulings, err) ||
            (!reroute->explains && !check_rulings(command, rulings, err)))
            return false;
        if (!reroute->explains)
            continue;
        json_begin_object(out);
        json_put_text(out, "command", reroute_command_name(command));
        json_key(out, "parameters");
        reroute_command_write(command, out);
        rest_put_rulings(out, "decisions", rulings, true);
        json_end_object(out);
    }
    return true;
}

static bool commit(Node *node, RouteEdits edits, Error *err)
{
    for (size_t at = 0; at < edits.len; at += ROUTES_PER_COMMIT) {
        RouteEdits batch = {edits.items + at, MIN(edits.len - at, (size_t)ROUTES_PER_COMMIT), 0};
        if (!cluster_commit_routes(node->cluster, batch, 0, err))
            return false;
    }
    if (edits.len)
        node_await_peers(node, cluster_revision(node->cluster));
    return true;
}

static bool attempt(RestCall *call, const Reroute *reroute, Arena *scratch, Error *err)
{
    const ClusterState *state = cluster_state(call->node->cluster, scratch);
    Settings settings = node_settings_now(call->node, scratch);
    Layout *layout = layout_create(state, &settings, scratch);
    if (reroute->retries)
        layout_retry_failed(layout);
    return run_commands(reroute, state, layout, &call->out, err) &&
           (reroute->dry_run || commit(call->node, layout->edits, err));
}

static bool persist(RestCall *call, const Reroute *reroute, Error *err)
{
    Arena *scratch = arena_create_child(call->arena);
    JsonMark start = json_mark(&call->out);
    HealthWait wait = health_wait_begin(call->node, reroute->timeout_millis);
    while (!attempt(call, reroute, scratch, err)) {
        if (err->kind != ERR_VERSION_CONFLICT || !health_wait_more(&wait))
            return false;
        arena_reset(scratch);
        json_rewind(&call->out, start);
    }
    return true;
}

static bool post_reroute(RestCall *call, Error *err)
{
    Reroute reroute = {.timeout_millis = HEALTH_WAIT_MILLIS};
    if (!read_reroute(call, &reroute, err))
        return false;
    if (reroute.retries && !reroute.dry_run) {
        if (!persist(call, &(Reroute){.retries = true, .timeout_millis = reroute.timeout_millis},
                     err))
            return false;
        reroute.retries = false;
    }
    json_begin_object(&call->out);
    json_put_bool(&call->out, "acknowledged", true);
    if (reroute.explains)
        json_put_array(&call->out, "explanations");
    if (!persist(call, &reroute, err))
        return false;
    if (reroute.explains)
        json_end_array(&call->out);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(reroute_routes,
           {HTTP_POST, "/_cluster/reroute", post_reroute, BODY_OPTIONAL,
            "dry_run explain retry_failed metric " REST_TIMEOUT_PARAMS, NEED_MANAGE});
