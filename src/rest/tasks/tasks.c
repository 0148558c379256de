/* `_tasks`, `_rethrottle` and `_cat/tasks`. */
#include "base/clock.h"
#include "node/node.h"
#include "node/tasks/across.h"
#include "node/tasks/results.h"
#include "rest/cat/table.h"
#include "rest/cluster/nodes.h"
#include "rest/tasks/common.h"

enum { DEFAULT_WAIT_MILLIS = 30000, NO_SUCH_TASK = -1 };

typedef enum Grouping { BY_NODES, BY_PARENTS, UNGROUPED } Grouping;

typedef struct TaskId {
    Str node;
    int64_t number; /* For a selector: 0 if no id was given. */
} TaskId;

typedef struct Listing {
    const Members *members; /* Has each node that has tasks. */
    VEC(NodeTasks) nodes;
} Listing;

static bool read_task_id(const RestCall *call, const char *name, TaskId *id, Error *err)
{
    Str text = rest_param(call, name);
    *id = (TaskId){0};
    if (text.len == 0)
        return true;
    size_t colon = str_find(text, ':');
    if (colon == STR_NOT_FOUND || !str_to_int64(str_skip(text, colon + 1), &id->number))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "malformed task id %.*s", STR_ARG(text));
    id->node = str_slice(text, 0, colon);
    if (id->number <= 0)
        id->number = NO_SUCH_TASK;
    return true;
}

static bool may_be_on(const TaskId *id, const Member *member)
{
    return id->number == 0 || str_equals(id->node, member->id);
}

static bool read_query(const RestCall *call, TaskQuery *query, Error *err)
{
    query->selector.actions = rest_param_list(call, "actions");
    query->wait_millis = DEFAULT_WAIT_MILLIS;
    return rest_param_bool(call, "detailed", &query->selector.detailed, err) &&
           rest_param_bool(call, "wait_for_completion", &query->waits, err) &&
           rest_param_millis(call, "timeout", &query->wait_millis, err);
}

/* A task runs on the same node as its parent. */
static bool gather(RestCall *call, TaskQuery *query, Listing *listing, Error *err)
{
    Arena *arena = call->arena;
    TaskId id, parent;
    if (!read_task_id(call, "task_id", &id, err) ||
        !read_task_id(call, "parent_task_id", &parent, err) || !read_query(call, query, err))
        return false;
    query->selector.id = id.number;
    query->selector.parent = parent.number;
    *listing = (Listing){.members = cluster_state(call->node->cluster, arena)->members};
    MemberList chosen = members_select(listing->members, rest_param_list(call, "nodes"),
                                       str_from(call->node->id), arena);
    VEC_FOR_EACH(member, &chosen)
        if (may_be_on(&id, *member) && may_be_on(&parent, *member))
            vec_push(arena, &listing->nodes, (NodeTasks){.node = (*member)->id});
    /* A cancellation must not depend on its client staying. */
    call->reads_only = query->waits || !(query->selector.cancels || query->selector.new_rate > 0);
    tasks_query(call->node, query, listing->nodes.items, listing->nodes.len, &call->task, arena);
    VEC_FOR_EACH(node, &listing->nodes) {
        if (node->failure && node->failure->kind == ERR_TIMEOUT) {
            *err = *node->failure;
            return false;
        }
    }
    if (id.number && !members_find(listing->members, id.node)) {
        Error *unknown = arena_new(arena, Error);
        error_set(unknown, ERR_NO_SUCH_NODE, "No such node [%.*s]", STR_ARG(id.node));
        vec_push(arena, &listing->nodes, (NodeTasks){.node = id.node, .failure = unknown});
    }
    return true;
}

static bool has_parent_among(const TaskInfos *infos, const TaskInfo *info)
{
    for (const TaskInfo *older = infos->items; info->parent && older < info; older++)
        if (older->id == info->parent)
            return true;
    return false;
}

static void put_children(JsonWriter *out, const NodeTasks *node, int64_t parent)
{
    bool any = false;
    VEC_FOR_EACH(info, &node->tasks) {
        if (info->parent != parent)
            continue;
        if (!any)
            json_put_array(out, "children");
        any = true;
        json_begin_object(out);
        task_info_write(info, node->node, out);
        json_end_object(out);
    }
    if (any)
        json_end_array(out);
}

static void write_tasks(RestCall *call, const NodeTasks *node, Grouping grouping)
{
    JsonWriter *out = &call->out;
    VEC_FOR_EACH(info, &node->tasks) {
        if (grouping == BY_PARENTS && has_parent_among(&node->tasks, info))
            continue;
        if (grouping != UNGROUPED)
            json_key_str(out, task_id_text(call->arena, node->node, info->id));
        json_begin_object(out);
        task_info_write(info, node->node, out);
        if (grouping == BY_PARENTS && !info->parent)
            put_children(out, node, info->id);
        json_end_object(out);
    }
}

static void put_node_failures(RestCall *call, const Listing *listing)
{
    bool any = false;
    VEC_FOR_EACH(node, &listing->nodes) {
        if (!node->failure)
            continue;
        if (!any)
            json_put_array(&call->out, "node_failures");
        any = true;
        rest_write_node_failure(call, node->node, node->failure);
    }
    if (any)
        json_end_array(&call->out);
}

static void put_by_nodes(RestCall *call, const Listing *listing)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "nodes");
    VEC_FOR_EACH(node, &listing->nodes) {
        if (node->tasks.len == 0)
            continue;
        json_key_str(out, node->node);
        json_begin_object(out);
        rest_put_node(out, members_find(listing->members, node->node));
        json_put_object(out, "tasks");
        write_tasks(call, node, BY_NODES);
        json_end_object(out);
        json_end_object(out);
    }
    json_end_object(out);
}

static bool reply_selected(RestCall *call, TaskSelector selector, Error *err)
{
    static const char *const groupings[] = {"nodes", "parents", "none", NULL};
    JsonWriter *out = &call->out;
    int grouping = BY_NODES;
    Listing listing;
    if (!rest_param_choice(call, "group_by", groupings, &grouping, err) ||
        !gather(call, &(TaskQuery){.selector = selector}, &listing, err))
        return false;
    json_begin_object(out);
    put_node_failures(call, &listing);
    if (grouping == BY_NODES) {
        put_by_nodes(call, &listing);
    } else {
        (grouping == UNGROUPED ? json_put_array : json_put_object)(out, "tasks");
        VEC_FOR_EACH(node, &listing.nodes)
            write_tasks(call, node, (Grouping)grouping);
        (grouping == UNGROUPED ? json_end_array : json_end_object)(out);
    }
    json_end_object(out);
    return true;
}

static bool list_tasks(RestCall *call, Error *err)
{
    rest_list_call(call, CALL_LIST_TASKS);
    return reply_selected(call, (TaskSelector){0}, err);
}

static bool cancel_tasks(RestCall *call, Error *err)
{
    return reply_selected(call, (TaskSelector){.cancels = true}, err);
}

static bool rethrottle(RestCall *call, Error *err)
{
    TaskSelector selector = {.detailed = true};
    if (!rest_param(call, "requests_per_second").ptr)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "requests_per_second is a required parameter");
    return rest_param_rate(call, &selector.new_rate, err) && reply_selected(call, selector, err);
}

static bool get_task(RestCall *call, Error *err)
{
    TaskQuery query = {.selector.detailed = true};
    Listing listing;
    if (!gather(call, &query, &listing, err))
        return false;
    const NodeTasks *node = listing.nodes.items;
    if (query.waits || node->tasks.len == 0) {
        if (task_result_write(call->node, rest_param(call, "task_id"), call->arena, &call->out,
                              err))
            return true;
        if (err->kind != ERR_NOT_FOUND)
            return false;
    }
    if (node->tasks.len == 0) {
        /* On a member that does not answer, it may well be running. */
        const Error *failure = node->failure;
        if (failure && failure->kind != ERR_NOT_FOUND && failure->kind != ERR_NO_SUCH_NODE)
            *err = *failure;
        return false;
    }
    json_begin_object(&call->out);
    json_put_bool(&call->out, "completed", query.waits);
    json_put_object(&call->out, "task");
    task_info_write(node->tasks.items, node->node, &call->out);
    json_end_object(&call->out);
    json_end_object(&call->out);
    return true;
}

static void add_row(CatTable *table, const Member *member, const TaskInfo *info)
{
    Arena *arena = table->call->arena;
    const size_t date_len = sizeof "yyyy-mm-ddT" - 1, time_len = sizeof "hh:mm:ss" - 1;
    cat_number(table, info->id);
    cat_text(table, info->action);
    cat_text(table, task_id_text(arena, member->id, info->id));
    cat_text(table, info->parent ? task_id_text(arena, member->id, info->parent) : STR("-"));
    cat_text(table, STR("transport"));
    cat_number(table, info->start_millis);
    cat_text(table,
             str_slice(rest_date_text(arena, info->start_millis), date_len, date_len + time_len));
    cat_number(table, info->running_nanos);
    cat_number(table, info->running_nanos / NANOS_PER_MILLI);
    cat_text(table, member->id);
    cat_text(table, member_host(member));
    cat_text(table, member->name);
    cat_text(table, info->opaque_id.len ? info->opaque_id : STR("-"));
    cat_text(table, cat_printable(table, info->description));
}

static bool cat_tasks(RestCall *call, Error *err)
{
    rest_list_call(call, CALL_LIST_TASKS);
    TaskQuery query = {0};
    Listing listing;
    if (!gather(call, &query, &listing, err))
        return false;
    const CatColumn columns[] = {
        {"id", "", CAT_NUMBER, true, "id of the task within its node"},
        {"action", "ac", CAT_TEXT, false, "task action"},
        {"task_id", "ti", CAT_TEXT, false, "unique task id"},
        {"parent_task_id", "pti", CAT_TEXT, false, "parent task id"},
        {"type", "ty", CAT_TEXT, false, "task type"},
        {"start_time", "start", CAT_NUMBER, false, "start time in ms"},
        {"timestamp", "ts,hms,hhmmss", CAT_TEXT, false, "start time in HH:MM:SS"},
        {"running_time_ns", "", CAT_NUMBER, true, "running time in ns"},
        {"running_time", "time", CAT_MILLIS, false, "running time"},
        {"node_id", "ni", CAT_TEXT, true, "node id"},
        {"ip", "i", CAT_TEXT, false, "address"},
        {"node", "n", CAT_TEXT, false, "node name"},
        {"x_opaque_id", "x", CAT_TEXT, true, "X-Opaque-Id header"},
        {"description", "desc", CAT_TEXT, !query.selector.detailed, "what the task does"},
    };
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    VEC_FOR_EACH(node, &listing.nodes)
        VEC_FOR_EACH(info, &node->tasks)
            add_row(&table, members_find(listing.members, node->node), info);
    return cat_reply(&table, err);
}

#define SELECTOR_PARAMS "nodes actions parent_task_id "
#define WAIT_PARAMS "wait_for_completion timeout "
#define RETHROTTLE(api)                                                     \
    {                                                                       \
        HTTP_POST, "/" api "/{task_id}/_rethrottle", rethrottle, BODY_NONE, \
            "requests_per_second group_by", NEED_LOGIN                      \
    }

ROUTE_LIST(task_routes,
           {HTTP_GET, "/_tasks", list_tasks, BODY_NONE,
            SELECTOR_PARAMS WAIT_PARAMS "detailed group_by", NEED_LOGIN},
           {HTTP_GET, "/_tasks/{task_id}", get_task, BODY_NONE, WAIT_PARAMS, NEED_LOGIN},
           {HTTP_POST, "/_tasks/_cancel", cancel_tasks, BODY_NONE,
            SELECTOR_PARAMS WAIT_PARAMS "group_by", NEED_LOGIN},
           {HTTP_POST, "/_tasks/{task_id}/_cancel", cancel_tasks, BODY_NONE,
            SELECTOR_PARAMS WAIT_PARAMS "group_by", NEED_LOGIN},
           RETHROTTLE("_reindex"), RETHROTTLE("_update_by_query"), RETHROTTLE("_delete_by_query"),
           {HTTP_GET, "/_cat/tasks", cat_tasks, BODY_NONE,
            SELECTOR_PARAMS "detailed timeout " CAT_PARAMS, NEED_LOGIN});
