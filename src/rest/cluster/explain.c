/* `_cluster/allocation/explain`: what the rules say of one copy of a shard, on each node. */
#include "cluster/allocation/balance.h"
#include "cluster/allocation/commands.h"
#include "node/node.h"
#include "rest/cluster/routing.h"

typedef struct Inquiry {
    RestCall *call;
    Str index, current_node;
    int number, primary; /* Negative if not given. */
    bool with_yes, with_disks;

    const ClusterState *state;
    Layout *layout;
    ShardLayout *shard;
    CopyStatus status;
} Inquiry;

static bool read_member(const Json *member, Inquiry *inquiry, Error *err)
{
    bool primary = false;
    if (json_key_is(member, "index"))
        return json_read_string(member, &inquiry->index, err);
    if (json_key_is(member, "shard"))
        return json_read_int(member, 0, INT32_MAX, &inquiry->number, err);
    if (json_key_is(member, "current_node"))
        return json_read_string(member, &inquiry->current_node, err);
    if (!json_key_is(member, "primary"))
        return error_set(err, ERR_CONTENT_PARSE,
                         "[cluster/allocation/explain] unknown field [%.*s]", STR_ARG(member->key));
    bool ok = json_read_bool(member, &primary, err);
    inquiry->primary = primary;
    return ok;
}

static bool read_inquiry(RestCall *call, Inquiry *inquiry, Error *err)
{
    static const char *const keys[] = {"index", "shard", "primary", "current_node"};
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    JSON_FOR_EACH(member, body)
        if (!read_member(member, inquiry, err))
            return false;
    for (size_t i = 0; i < COUNT_OF(keys); i++) {
        Json given = json_of_string(str_from(keys[i]), rest_param(call, keys[i]));
        if (given.text.ptr && body->len)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%s] cannot be in the URL of a request that has a body", keys[i]);
        if (given.text.ptr && !read_member(&given, inquiry, err))
            return false;
    }
    const char *missing = !inquiry->index.len    ? "index"
                          : inquiry->number < 0  ? "shard"
                          : inquiry->primary < 0 ? "primary"
                                                 : NULL;
    if (missing && (inquiry->index.ptr || inquiry->current_node.ptr || inquiry->number >= 0 ||
                    inquiry->primary >= 0))
        return error_invalid_request(err, "%s must be specified", missing);
    return rest_param_bool(call, "include_yes_decisions", &inquiry->with_yes, err) &&
           rest_param_bool(call, "include_disk_info", &inquiry->with_disks, err);
}

static CopyStatuses statuses_of(const Inquiry *inquiry, const ShardLayout *shard)
{
    return copy_statuses(shard->route, shard->index->meta, inquiry->state->members,
                         inquiry->call->arena);
}

/* A primary if there is one. */
static bool find_unassigned(Inquiry *inquiry, Error *err)
{
    VEC_FOR_EACH(index, &inquiry->layout->indices)
        VEC_FOR_EACH(shard, index) {
            CopyStatuses statuses = statuses_of(inquiry, shard);
            VEC_FOR_EACH(status, &statuses) {
                if (status->state == COPY_UNASSIGNED &&
                    (!inquiry->shard || status->primary > inquiry->status.primary)) {
                    inquiry->shard = shard;
                    inquiry->status = *status;
                }
            }
        }
    return inquiry->shard ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "no copy is unassigned; name one with [index], [shard] and [primary]");
}

/* Of several replicas, the one that is furthest from serving. */
static bool find_named(Inquiry *inquiry, Error *err)
{
    size_t position = cluster_state_position(inquiry->state, inquiry->index);
    if (position == SIZE_MAX)
        return error_index_not_found(err, inquiry->index);
    IndexLayout *index = &inquiry->layout->indices.items[position];
    if ((size_t)inquiry->number >= index->len)
        return error_set(err, ERR_SHARD_NOT_FOUND, "no such shard [%.*s][%d]",
                         STR_ARG(inquiry->index), inquiry->number);
    const Host *host = NULL;
    if (inquiry->current_node.ptr) {
        host = layout_resolve_host(inquiry->layout, inquiry->current_node, err);
        if (!host)
            return false;
    }
    CopyStatuses statuses = statuses_of(inquiry, &index->items[inquiry->number]);
    VEC_FOR_EACH(status, &statuses) {
        if (status->primary == inquiry->primary && (!host || status->node == host->member) &&
            (!inquiry->shard || status->state < inquiry->status.state)) {
            inquiry->shard = &index->items[inquiry->number];
            inquiry->status = *status;
        }
    }
    return inquiry->shard || error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s][%d] has no such copy",
                                       STR_ARG(inquiry->index), inquiry->number);
}

static const char *decision_name(Verdict verdict)
{
    return (const char *const[]){"yes", "throttled", "no"}[verdict];
}

static void put_identity(JsonWriter *out, const Member *member)
{
    json_put_string(out, "node_id", member->id);
    json_put_string(out, "node_name", member->name);
    rest_put_member(out, member, "node_attributes");
}

/* Returns the best verdict. */
static Verdict put_node_decisions(const Inquiry *inquiry, Question question)
{
    JsonWriter *out = &inquiry->call->out;
    Verdict best = VERDICT_NO;
    json_put_array(out, "node_allocation_decisions");
    VEC_FOR_EACH(host, &inquiry->layout->hosts) {
        if (question.seat && question.seat->host == host)
            continue;
        Rulings rulings = {0};
        Verdict verdict = rules_judge(&question, host, &rulings);
        bool is_worse = question.purpose == TO_REBALANCE && verdict != VERDICT_NO &&
                        !balance_gains(inquiry->layout, question.seat->host, host);
        best = is_worse ? best : MIN(best, verdict);
        json_begin_object(out);
        put_identity(out, host->member);
        json_put_text(out, "node_decision", is_worse ? "worse_balance" : decision_name(verdict));
        rest_put_rulings(out, "deciders", rulings, inquiry->with_yes);
        json_end_object(out);
    }
    json_end_array(out);
    return best;
}

static void put_lost_primary(const Inquiry *inquiry)
{
    JsonWriter *out = &inquiry->call->out;
    json_put_text(out, "can_allocate", "no_valid_shard_copy");
    json_put_text(
        out, "allocate_explanation",
        "each copy that has all acknowledged writes is away or has failed; bring its node "
        "back, reroute with [retry_failed], or accept a loss with "
        "[allocate_stale_primary] or [allocate_empty_primary]");
    json_put_array(out, "node_allocation_decisions");
    VEC_FOR_EACH(host, &inquiry->layout->hosts) {
        const Seat *seat = shard_seat_on(inquiry->shard, host);
        json_begin_object(out);
        put_identity(out, host->member);
        json_put_text(out, "node_decision", "no");
        json_put_object(out, "store");
        json_put_bool(out, seat ? "in_sync" : "found", seat && seat->copy->in_sync);
        if (seat)
            json_put_string(out, "allocation_id", seat->copy->id);
        json_end_object(out);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_unassigned(const Inquiry *inquiry)
{
    JsonWriter *out = &inquiry->call->out;
    const ShardRoute *route = inquiry->shard->route;
    bool is_primary = inquiry->status.primary;
    if (is_primary && (route_count_in_sync(route) || !route->revision)) {
        put_lost_primary(inquiry);
        return;
    }
    Verdict best = put_node_decisions(inquiry, (Question){inquiry->layout, inquiry->shard,
                                                          is_primary ? TO_CREATE : TO_RECOVER,
                                                          .ignores_disks = is_primary});
    bool is_delayed = !is_primary && best != VERDICT_NO && inquiry->status.lack == LACK_NODE_LEFT;
    json_put_text(out, "can_allocate", is_delayed ? "allocation_delayed" : decision_name(best));
    json_put_text(out, "allocate_explanation",
                  is_delayed                 ? "its node has left, and is waited for until "
                                               "[index.unassigned.node_left.delayed_timeout] has passed"
                  : best == VERDICT_YES      ? "a node can take it, and will shortly"
                  : best == VERDICT_THROTTLE ? "it waits for other recoveries to end"
                                             : "no node may take it; each says why");
}

static void put_started(const Inquiry *inquiry)
{
    JsonWriter *out = &inquiry->call->out;
    Layout *layout = inquiry->layout;
    const Seat *seat = shard_seat_on(inquiry->shard, layout_host(layout, inquiry->status.node->id));
    Question question = {layout, inquiry->shard, .purpose = TO_REMAIN, seat};
    Rulings rulings = {0};
    Verdict remains = rules_judge(&question, seat->host, &rulings);
    json_put_text(out, "can_remain_on_current_node", decision_name(remains));
    rest_put_rulings(out, "can_remain_decisions", rulings, inquiry->with_yes);
    question.purpose = remains == VERDICT_NO ? TO_MOVE : TO_REBALANCE;
    Verdict best = put_node_decisions(inquiry, question);
    if (remains == VERDICT_NO) {
        json_put_text(out, "can_move_to_other_node", decision_name(best));
        json_put_text(out, "move_explanation",
                      best == VERDICT_NO ? "it should leave its node, but no other may take it"
                                         : "it will leave its node once a recovery can start");
        return;
    }
    Verdict allowed = !rules_let_rebalance(inquiry->shard, seat) ? VERDICT_NO
                      : layout->moves >= layout->moves_max       ? VERDICT_THROTTLE
                                                                 : VERDICT_YES;
    json_put_text(out, "can_rebalance_cluster", decision_name(allowed));
    json_put_text(out, "can_rebalance_to_other_node", decision_name(best));
    json_put_text(out, "rebalance_explanation",
                  allowed == VERDICT_NO ? "rebalancing is not enabled for this copy"
                  : best == VERDICT_NO  ? "no node that may take it would improve the balance"
                                       : "moving it, or a copy like it, would improve the balance");
}

static void put_disks(JsonWriter *out, const Members *members)
{
    json_put_object(out, "cluster_info");
    json_put_object(out, "nodes");
    VEC_FOR_EACH(member, members) {
        json_key_str(out, member->id);
        json_begin_object(out);
        json_put_string(out, "node_name", member->name);
        json_put_object(out, "least_available");
        json_put_int(out, "total_bytes", member->disk_total_bytes);
        json_put_int(out, "used_bytes", member->disk_total_bytes - member->disk_available_bytes);
        json_put_int(out, "free_bytes", member->disk_available_bytes);
        json_end_object(out);
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
}

static void write_explanation(const Inquiry *inquiry)
{
    static const char *const states[] = {"unassigned", "initializing", "started", "relocating"};
    JsonWriter *out = &inquiry->call->out;
    const CopyStatus *status = &inquiry->status;
    const IndexMeta *meta = inquiry->shard->index->meta;
    json_begin_object(out);
    if (!inquiry->index.len)
        json_put_text(out, "note", "no copy was named, so this is one of the unassigned ones");
    json_put_string(out, "index", meta->name);
    json_put_int(out, "shard", inquiry->shard->number);
    json_put_bool(out, "primary", status->primary);
    json_put_text(out, "current_state", states[status->state]);
    rest_put_unassigned_info(inquiry->call, meta, status);
    if (status->node) {
        json_put_object(out, "current_node");
        json_put_string(out, "id", status->node->id);
        json_put_string(out, "name", status->node->name);
        rest_put_member(out, status->node, "attributes");
        json_end_object(out);
    }
    if (inquiry->with_disks)
        put_disks(out, inquiry->state->members);
    if (status->state == COPY_UNASSIGNED)
        put_unassigned(inquiry);
    else if (status->state == COPY_STARTED)
        put_started(inquiry);
    else
        json_put_text(out, "explanation",
                      status->target ? "it is being moved to another node" : "it is recovering");
    json_end_object(out);
}

static bool explain(RestCall *call, Error *err)
{
    Inquiry inquiry = {.call = call, .number = -1, .primary = -1};
    if (!read_inquiry(call, &inquiry, err))
        return false;
    Settings settings = node_settings_now(call->node, call->arena);
    inquiry.state = cluster_state(call->node->cluster, call->arena);
    inquiry.layout = layout_create(inquiry.state, &settings, call->arena);
    if (!(inquiry.index.len ? find_named(&inquiry, err) : find_unassigned(&inquiry, err)))
        return false;
    write_explanation(&inquiry);
    return true;
}

ROUTE_LIST(allocation_explain_routes,
           {HTTP_GET | HTTP_POST, "/_cluster/allocation/explain", explain, BODY_OPTIONAL,
            "index shard primary current_node include_yes_decisions include_disk_info "
            "master_timeout",
            NEED_MONITOR});
