#include "cluster/allocation/commands.h"
#include "cluster/resolve.h"

typedef struct Order {
    const RerouteCommand *command;
    Layout *layout;
    ShardLayout *shard;
    Host *host, *from;
    Rulings *rulings;
} Order;

struct RerouteCommandType {
    const char *name, *rule;
    const char *node_key, *from_key, *confirmation_key; /* The last two may be NULL. */
    /* Returns why it cannot be done; NULL if it was, or if the rules have said why not. */
    const char *(*run)(const Order *order);
};

static void add_if_allowed(const Order *order, const Seat *source)
{
    Question question = {order->layout, order->shard, .purpose = TO_OBEY, source};
    if (rules_judge(&question, order->host, order->rulings) != VERDICT_NO)
        layout_add_copy(order->layout, order->shard, order->host,
                        source ? source->copy->id : STR_NONE);
}

static const char *move(const Order *order)
{
    const Seat *source = shard_seat_on(order->shard, order->from);
    if (!source || !source->is_active)
        return "that node has no started copy of the shard";
    if (source->is_leaving || source->copy->replaces.len)
        return "the copy is being moved already";
    add_if_allowed(order, source);
    return NULL;
}

static const char *allocate_replica(const Order *order)
{
    int placed = 0;
    VEC_FOR_EACH(seat, &order->shard->seats)
        placed += seat->host && seat_stays(seat);
    if (placed > order->shard->index->meta->replica_count)
        return "all copies of the shard are assigned already";
    add_if_allowed(order, NULL);
    return NULL;
}

/* Another copy takes over and this one goes. If there is none, it starts a new term itself. */
static void cancel_primary(Layout *layout, ShardLayout *shard)
{
    VEC_FOR_EACH(seat, &shard->seats) {
        if (seat->is_active && seat != shard->primary) {
            layout_set_replaces(layout, shard, seat->copy->id, shard->primary->copy->id);
            return;
        }
    }
    layout_promote(layout, shard, shard->primary);
}

static const char *cancel(const Order *order)
{
    ShardLayout *shard = order->shard;
    const Seat *seat = shard_seat_on(shard, order->host);
    if (!seat)
        return "that node has no copy of the shard";
    if (!shard->primary)
        return "the shard has no active primary, so this copy may be needed";
    if (seat != shard->primary)
        layout_drop_copy(order->layout, shard, seat->copy->id);
    else if (!order->command->is_confirmed)
        return "the copy is the primary, and [allow_primary] is not set";
    else if (shard->is_moving)
        return "a copy of the shard is being moved; cancel that first";
    else
        cancel_primary(order->layout, shard);
    return NULL;
}

/* The only edits that can lose acknowledged writes. `kept` is NULL for an empty copy. */
static const char *force_primary(const Order *order, const Copy *kept)
{
    ShardLayout *shard = order->shard;
    VEC_FOR_EACH(seat, &shard->seats)
        if (seat->is_active)
            return "the shard has a copy in sync, which leads or is about to";
    if (!order->command->is_confirmed)
        return "this loses data, which [accept_data_loss] must confirm";
    const Member *member = order->host->member;
    Str kept_id = kept ? kept->id : STR_NONE;
    ShardRoute *draft = layout_begin_edit(order->layout, shard);
    draft->index_uuid = shard->index->meta->uuid;
    draft->copies.len = 0;
    Copy *copy = route_add_copy(draft, member->id, order->layout->arena);
    if (kept)
        *copy = (Copy){.id = kept_id, .node = member->id, .in_sync = true};
    route_promote(draft, copy, member->session);
    layout_end_edit(order->layout, shard);
    return NULL;
}

static const char *allocate_stale_primary(const Order *order)
{
    const Seat *seat = shard_seat_on(order->shard, order->host);
    return seat ? force_primary(order, seat->copy) : "that node has no copy of the shard";
}

static const char *allocate_empty_primary(const Order *order)
{
    return force_primary(order, NULL);
}

static const RerouteCommandType command_types[] = {
    {"move", "move_allocation_command", "to_node", "from_node", NULL, move},
    {"cancel", "cancel_allocation_command", "node", NULL, "allow_primary", cancel},
    {"allocate_replica", "allocate_replica (allocation command)", "node", NULL, NULL,
     allocate_replica},
    {"allocate_stale_primary", "allocate_stale_primary (allocation command)", "node", NULL,
     "accept_data_loss", allocate_stale_primary},
    {"allocate_empty_primary", "allocate_empty_primary (allocation command)", "node", NULL,
     "accept_data_loss", allocate_empty_primary},
};

static bool read_parameter(const Json *member, RerouteCommand *command, Error *err)
{
    const RerouteCommandType *type = command->type;
    if (json_key_is(member, "index"))
        return json_read_string(member, &command->index, err);
    if (json_key_is(member, "shard"))
        return json_read_int(member, 0, INT32_MAX, &command->shard, err);
    if (json_key_is(member, type->node_key))
        return json_read_string(member, &command->node, err);
    if (type->from_key && json_key_is(member, type->from_key))
        return json_read_string(member, &command->from_node, err);
    if (type->confirmation_key && json_key_is(member, type->confirmation_key))
        return json_read_bool(member, &command->is_confirmed, err);
    return error_set(err, ERR_PARSE, "[%s] command does not support field [%.*s]", type->name,
                     STR_ARG(member->key));
}

bool reroute_command_read(const Json *json, RerouteCommand *command, Error *err)
{
    if (json->type != JSON_OBJECT || json->len != 1)
        return error_set(err, ERR_PARSE, "a command must be an object with one key, its name");
    const Json *body = json + 1;
    *command = (RerouteCommand){.shard = -1};
    for (size_t i = 0; i < COUNT_OF(command_types); i++)
        if (json_key_is(body, command_types[i].name))
            command->type = &command_types[i];
    const RerouteCommandType *type = command->type;
    if (!type)
        return error_set(err, ERR_PARSE, "unknown command [%.*s]", STR_ARG(body->key));
    if (!json_expect(body, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, body)
        if (!read_parameter(member, command, err))
            return false;
    const char *missing = !command->index.len      ? "index"
                          : command->shard < 0     ? "shard"
                          : !command->node.len     ? type->node_key
                          : command->from_node.len ? NULL
                                                   : type->from_key;
    return !missing ||
           error_set(err, ERR_PARSE, "[%s] command missing the %s parameter", type->name, missing);
}

const char *reroute_command_name(const RerouteCommand *command)
{
    return command->type->name;
}

void reroute_command_write(const RerouteCommand *command, JsonWriter *out)
{
    const RerouteCommandType *type = command->type;
    json_begin_object(out);
    json_put_string(out, "index", command->index);
    json_put_int(out, "shard", command->shard);
    if (type->from_key)
        json_put_string(out, type->from_key, command->from_node);
    json_put_string(out, type->node_key, command->node);
    if (type->confirmation_key)
        json_put_bool(out, type->confirmation_key, command->is_confirmed);
    json_end_object(out);
}

Host *layout_resolve_host(const Layout *layout, Str name, Error *err)
{
    Host *found = layout_host(layout, name);
    if (found)
        return found;
    int count = 0;
    VEC_FOR_EACH(host, &layout->hosts) {
        if (str_equals(host->member->name, name)) {
            found = host;
            count++;
        }
    }
    if (count == 1)
        return found;
    error_set(err, ERR_ILLEGAL_ARGUMENT, "failed to resolve [%.*s], %s", STR_ARG(name),
              count ? "which names several nodes" : "no matching nodes");
    return NULL;
}

bool reroute_command_run(const RerouteCommand *command, const ClusterState *state, Layout *layout,
                         Rulings *rulings, Error *err)
{
    const RerouteCommandType *type = command->type;
    size_t position = cluster_state_position(state, command->index);
    if (position == SIZE_MAX)
        return error_index_not_found(err, command->index);
    Order order = {command, layout, .rulings = rulings};
    order.host = layout_resolve_host(layout, command->node, err);
    order.from = type->from_key ? layout_resolve_host(layout, command->from_node, err) : NULL;
    if (!order.host || (type->from_key && !order.from))
        return false;
    IndexLayout *index = &layout->indices.items[position];
    order.shard = (size_t)command->shard < index->len ? &index->items[command->shard] : NULL;
    const char *refusal = order.shard ? type->run(&order) : "the index has no such shard";
    if (refusal || rulings->len == 0)
        vec_push(layout->arena, rulings,
                 (Ruling){type->rule, refusal ? VERDICT_NO : VERDICT_YES,
                          str_from(refusal ? refusal : "the command can be carried out")});
    return true;
}

/* A copy that was given up goes, so that its node forgets the failure along with its id. */
static void retry_shard(Layout *layout, ShardLayout *shard)
{
    for (size_t i = shard->seats.len; i-- > 0;) {
        const Seat *seat = &shard->seats.items[i];
        if (seat->is_given_up && shard->primary) {
            layout_drop_copy(layout, shard, seat->copy->id);
        } else if (seat->copy->failed_session.len) {
            Copy *copy = &layout_begin_edit(layout, shard)->copies.items[i];
            copy->failed_session = STR_NONE;
            copy->failures = 0;
            layout_end_edit(layout, shard);
        }
    }
}

void layout_retry_failed(Layout *layout)
{
    VEC_FOR_EACH(index, &layout->indices)
        VEC_FOR_EACH(shard, index)
            retry_shard(layout, shard);
}
