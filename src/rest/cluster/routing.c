#include "rest/cluster/routing.h"
#include "cluster/index_settings.h"
#include "json/settings.h"

void rest_put_member(JsonWriter *out, const Member *member, const char *attributes_key)
{
    json_put_string(out, "transport_address", member_address(member));
    json_key(out, attributes_key);
    json_settings(out, &member->attributes, true);
    json_key(out, "roles");
    json_raw(out, STR("[\"data\",\"master\"]"));
}

void rest_put_unassigned_info(RestCall *call, const IndexMeta *meta, const CopyStatus *status)
{
    JsonWriter *out = &call->out;
    const Copy *copy = status->copy;
    if (copy_serves(status))
        return;
    json_put_object(out, "unassigned_info");
    json_put_text(out, "reason", copy_lack_name(status->lack));
    if (status->lack == LACK_INDEX_CREATED)
        json_put_string(
            out, "at",
            rest_date_text(call->arena, setting_int(&setting_creation_date, &meta->settings)));
    json_put_bool(out, "delayed", status->lack == LACK_NODE_LEFT && !status->primary);
    if (copy && status->lack == LACK_NODE_LEFT)
        json_put_string(out, "last_node", copy->node);
    if (copy && copy->failures)
        json_put_int(out, "failed_attempts", copy->failures);
    if (copy && copy->failure.len)
        json_put_string(out, "details", copy->failure);
    json_end_object(out);
}

void rest_put_rulings(JsonWriter *out, const char *key, Rulings rulings, bool with_yes)
{
    bool any = false;
    VEC_FOR_EACH(ruling, &rulings) {
        if (ruling->verdict == VERDICT_YES && !with_yes)
            continue;
        if (!any)
            json_put_array(out, key);
        any = true;
        json_begin_object(out);
        json_put_text(out, "decider", ruling->rule);
        json_put_text(out, "decision", verdict_name(ruling->verdict));
        json_put_string(out, "explanation", ruling->reason);
        json_end_object(out);
    }
    if (any)
        json_end_array(out);
}

typedef struct Entry {
    const IndexMeta *meta;
    int number;
    CopyStatus status;
} Entry;

typedef VEC(Entry) Entries;

static void put_node_id(JsonWriter *out, const char *key, const Member *member)
{
    if (member)
        json_put_string(out, key, member->id);
    else
        json_put_null(out, key);
}

static void write_entry(RestCall *call, const Entry *entry)
{
    JsonWriter *out = &call->out;
    const CopyStatus *status = &entry->status;
    json_begin_object(out);
    json_put_text(out, "state", copy_state_name(status->state));
    json_put_bool(out, "primary", status->primary);
    put_node_id(out, "node", status->node);
    put_node_id(out, "relocating_node", status->target);
    json_put_int(out, "shard", entry->number);
    json_put_string(out, "index", entry->meta->name);
    if (!copy_serves(status)) {
        json_put_object(out, "recovery_source");
        json_put_text(out, "type", copy_recovery_source(status));
        json_end_object(out);
    }
    if (status->node) {
        json_put_object(out, "allocation_id");
        json_put_string(out, "id", status->copy->id);
        if (status->incoming)
            json_put_string(out, "relocation_id", status->incoming->id);
        json_end_object(out);
    }
    if (status->lack)
        rest_put_unassigned_info(call, entry->meta, status);
    json_end_object(out);
}

static CopyStatuses statuses_of(const ClusterState *state, const IndexMeta *meta, int number,
                                Arena *arena)
{
    return copy_statuses(
        cluster_state_route(state, cluster_state_position(state, meta->name), number), meta,
        state->members, arena);
}

void rest_put_routing_table(RestCall *call, const ClusterState *state, IndexMetaList indices)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "routing_table");
    json_put_object(out, "indices");
    VEC_FOR_EACH(meta, &indices) {
        json_key_str(out, (*meta)->name);
        json_begin_object(out);
        json_put_object(out, "shards");
        for (int number = 0; number < (*meta)->shard_count; number++) {
            CopyStatuses statuses = statuses_of(state, *meta, number, call->arena);
            json_put_array(out, arena_format(call->arena, "%d", number).ptr);
            VEC_FOR_EACH(status, &statuses)
                write_entry(call, &(Entry){*meta, number, *status});
            json_end_array(out);
        }
        json_end_object(out);
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
}

/* The list after those of the members has the unassigned copies. */
static void file_entry(Entries *lists, const Members *members, Entry entry, Arena *arena)
{
    CopyStatus status = entry.status;
    size_t at = status.node ? (size_t)(status.node - members->items) : members->len;
    vec_push(arena, &lists[at], entry);
    if (!status.incoming)
        return;
    entry.status = (CopyStatus){.state = COPY_INITIALIZING,
                                .primary = status.primary,
                                .copy = status.incoming,
                                .node = status.target,
                                .incoming = status.copy,
                                .target = status.node};
    vec_push(arena, &lists[status.target - members->items], entry);
}

static void put_entries(RestCall *call, Str key, Entries entries)
{
    json_key_str(&call->out, key);
    json_begin_array(&call->out);
    VEC_FOR_EACH(entry, &entries)
        write_entry(call, entry);
    json_end_array(&call->out);
}

void rest_put_routing_nodes(RestCall *call, const ClusterState *state, IndexMetaList indices)
{
    const Members *members = state->members;
    Entries *lists = arena_array(call->arena, Entries, members->len + 1);
    VEC_FOR_EACH(meta, &indices)
        for (int number = 0; number < (*meta)->shard_count; number++) {
            CopyStatuses statuses = statuses_of(state, *meta, number, call->arena);
            VEC_FOR_EACH(status, &statuses)
                file_entry(lists, members, (Entry){*meta, number, *status}, call->arena);
        }
    json_put_object(&call->out, "routing_nodes");
    put_entries(call, STR("unassigned"), lists[members->len]);
    json_put_object(&call->out, "nodes");
    for (size_t i = 0; i < members->len; i++)
        put_entries(call, members->items[i].id, lists[i]);
    json_end_object(&call->out);
    json_end_object(&call->out);
}
