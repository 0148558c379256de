/* `_tasks`, `_rethrottle` and `_cat/tasks`. */
#include "base/clock.h"
#include "base/units.h"
#include "node/node.h"
#include "node/tasks/results.h"
#include "rest/cat/table.h"
#include "rest/cluster/nodes.h"
#include "rest/tasks/common.h"

enum { DEFAULT_WAIT_MILLIS = 30000, MAX_WAIT_MILLIS = INT32_MAX, NO_SUCH_TASK = -1 };

typedef enum Grouping { BY_NODES, BY_PARENTS, UNGROUPED } Grouping;

typedef struct TaskId {
    Str text, node;
    bool is_local;
    int64_t number; /* For a selector: 0 if no id was given, NO_SUCH_TASK if it cannot be here. */
} TaskId;

static bool read_task_id(const RestCall *call, const char *name, TaskId *id, Error *err)
{
    *id = (TaskId){.text = rest_param(call, name), .is_local = true};
    if (id->text.len == 0)
        return true;
    size_t colon = str_find(id->text, ':');
    if (colon == STR_NOT_FOUND || !str_to_int64(str_skip(id->text, colon + 1), &id->number))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "malformed task id %.*s", STR_ARG(id->text));
    id->node = str_slice(id->text, 0, colon);
    id->is_local = str_is(id->node, call->node->id);
    if (!id->is_local || id->number <= 0)
        id->number = NO_SUCH_TASK;
    return true;
}

static bool read_selector(const RestCall *call, TaskSelector *selector, TaskId *id, Error *err)
{
    TaskId parent;
    if (!read_task_id(call, "task_id", id, err) ||
        !read_task_id(call, "parent_task_id", &parent, err))
        return false;
    selector->id =
        rest_selects_node(call, rest_param_list(call, "nodes")) ? id->number : NO_SUCH_TASK;
    selector->parent = parent.number;
    selector->actions = rest_param_list(call, "actions");
    return rest_param_bool(call, "detailed", &selector->detailed, err);
}

/* Honours `wait_for_completion` and `timeout`. */
static bool await_tasks(RestCall *call, const TaskInfos *infos, Error *err)
{
    bool waits = false;
    int64_t millis = DEFAULT_WAIT_MILLIS;
    if (!rest_param_bool(call, "wait_for_completion", &waits, err) ||
        !rest_param_millis(call, "timeout", &millis, err))
        return false;
    call->reads_only = true;
    if (millis >= 0)
        call->task.deadline_nanos =
            clock_nanos() + MIN(millis, (int64_t)MAX_WAIT_MILLIS) * NANOS_PER_MILLI;
    if (!waits || tasks_await(call->node->tasks, infos, &call->task, err))
        return true;
    return err->kind == ERR_TIMEOUT &&
           error_set(err, ERR_TIMEOUT, "Timed out waiting for completion of task");
}

static bool has_parent_among(const TaskInfos *infos, const TaskInfo *info)
{
    for (const TaskInfo *older = infos->items; info->parent && older < info; older++)
        if (older->id == info->parent)
            return true;
    return false;
}

static void put_children(RestCall *call, const TaskInfos *infos, int64_t parent)
{
    bool any = false;
    VEC_FOR_EACH(info, infos) {
        if (info->parent != parent)
            continue;
        if (!any)
            json_put_array(&call->out, "children");
        any = true;
        json_begin_object(&call->out);
        task_info_write(info, call->node->id, &call->out);
        json_end_object(&call->out);
    }
    if (any)
        json_end_array(&call->out);
}

static void put_tasks(RestCall *call, const TaskInfos *infos, Grouping grouping)
{
    JsonWriter *out = &call->out;
    (grouping == UNGROUPED ? json_put_array : json_put_object)(out, "tasks");
    VEC_FOR_EACH(info, infos) {
        if (grouping == BY_PARENTS && has_parent_among(infos, info))
            continue;
        if (grouping != UNGROUPED)
            json_key_str(out, task_id_text(call->arena, call->node->id, info->id));
        json_begin_object(out);
        task_info_write(info, call->node->id, out);
        if (grouping == BY_PARENTS && !info->parent)
            put_children(call, infos, info->id);
        json_end_object(out);
    }
    (grouping == UNGROUPED ? json_end_array : json_end_object)(out);
}

static void put_node_failure(RestCall *call, const TaskId *id, const Error *cause)
{
    JsonWriter *out = &call->out;
    json_put_array(out, "node_failures");
    json_begin_object(out);
    json_put_text(out, "type", "failed_node_exception");
    json_put_string(out, "reason",
                    arena_format(call->arena, "Failed node [%.*s]", STR_ARG(id->node)));
    json_put_string(out, "node_id", id->node);
    json_put_object(out, "caused_by");
    json_error_members(out, cause);
    json_end_object(out);
    json_end_object(out);
    json_end_array(out);
}

static Error explain_refusal(RestCall *call, const TaskId *id, const TaskSelector *selector)
{
    Error err;
    if (!id->is_local)
        error_set(&err, ERR_NO_SUCH_NODE, "No such node [%.*s]", STR_ARG(id->node));
    else if (tasks_select(call->node->tasks, &(TaskSelector){.id = id->number}, call->arena).len)
        error_set(&err, ERR_ILLEGAL_ARGUMENT, "task [%.*s] doesn't support %s", STR_ARG(id->text),
                  selector->cancels ? "cancellation" : "this operation");
    else
        error_set(&err, ERR_NOT_FOUND, "task [%.*s] is %s", STR_ARG(id->text),
                  selector->cancels ? "not found" : "missing");
    return err;
}

static bool reply_selected(RestCall *call, TaskSelector selector, Error *err)
{
    static const char *const groupings[] = {"nodes", "parents", "none", NULL};
    int grouping = BY_NODES;
    TaskId id;
    if (!read_selector(call, &selector, &id, err) ||
        !rest_param_choice(call, "group_by", groupings, &grouping, err))
        return false;
    TaskInfos infos = tasks_select(call->node->tasks, &selector, call->arena), awaited = {0};
    /* Listings that waited for each other would never end. */
    VEC_FOR_EACH(info, &infos)
        if (!str_starts_with(str_from(info->kind->action), STR("cluster:")))
            vec_push(call->arena, &awaited, *info);
    if (!await_tasks(call, &awaited, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    if (id.number && infos.len == 0) {
        Error cause = explain_refusal(call, &id, &selector);
        put_node_failure(call, &id, &cause);
    }
    if (grouping == BY_NODES) {
        json_put_object(out, "nodes");
        if (infos.len) {
            json_put_object(out, call->node->id);
            rest_put_node(call->node, out);
            put_tasks(call, &infos, BY_NODES);
            json_end_object(out);
        }
        json_end_object(out);
    } else {
        put_tasks(call, &infos, (Grouping)grouping);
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
    TaskId id;
    bool waits = false;
    if (!read_task_id(call, "task_id", &id, err) ||
        !rest_param_bool(call, "wait_for_completion", &waits, err))
        return false;
    TaskSelector selector = {.id = id.number, .detailed = true};
    TaskInfos infos = tasks_select(call->node->tasks, &selector, call->arena);
    if (!await_tasks(call, &infos, err))
        return false;
    if (waits || infos.len == 0) {
        if (task_result_write(call->node, id.text, call->arena, &call->out, err))
            return true;
        if (infos.len == 0 || err->kind != ERR_NOT_FOUND)
            return false;
    }
    json_begin_object(&call->out);
    json_put_bool(&call->out, "completed", waits);
    json_put_object(&call->out, "task");
    task_info_write(infos.items, call->node->id, &call->out);
    json_end_object(&call->out);
    json_end_object(&call->out);
    return true;
}

static void add_row(CatTable *table, const TaskInfo *info)
{
    Arena *arena = table->call->arena;
    const Node *node = table->call->node;
    const size_t date_len = sizeof "yyyy-mm-ddT" - 1, time_len = sizeof "hh:mm:ss" - 1;
    UnitsText running = units_format_millis(info->running_nanos / NANOS_PER_MILLI);
    cat_number(table, info->id);
    cat_text(table, str_from(info->kind->action));
    cat_text(table, task_id_text(arena, node->id, info->id));
    cat_text(table, info->parent ? task_id_text(arena, node->id, info->parent) : STR("-"));
    cat_text(table, STR("transport"));
    cat_number(table, info->start_millis);
    cat_text(table,
             str_slice(rest_date_text(arena, info->start_millis), date_len, date_len + time_len));
    cat_number(table, info->running_nanos);
    cat_text(table, arena_copy_str(arena, str_from(running.text)));
    cat_text(table, str_from(node->id));
    cat_text(table, setting_str(&setting_network_host, &node->settings));
    cat_text(table, node->name);
    cat_text(table, info->opaque_id.len ? info->opaque_id : STR("-"));
    Buf description = {0};
    buf_append_printable(&description, info->description);
    cat_text(table, buf_move_to_arena(&description, arena));
}

static bool cat_tasks(RestCall *call, Error *err)
{
    rest_list_call(call, CALL_LIST_TASKS);
    TaskSelector selector = {0};
    TaskId id;
    if (!read_selector(call, &selector, &id, err))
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
        {"running_time", "time", CAT_TEXT, false, "running time"},
        {"node_id", "ni", CAT_TEXT, true, "node id"},
        {"ip", "i", CAT_TEXT, false, "address"},
        {"node", "n", CAT_TEXT, false, "node name"},
        {"x_opaque_id", "x", CAT_TEXT, true, "X-Opaque-Id header"},
        {"description", "desc", CAT_TEXT, !selector.detailed, "what the task does"},
    };
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    TaskInfos infos = tasks_select(call->node->tasks, &selector, call->arena);
    VEC_FOR_EACH(info, &infos)
        add_row(&table, info);
    return cat_reply(&table, err);
}

#define SELECTOR_PARAMS "nodes actions parent_task_id "
#define WAIT_PARAMS "wait_for_completion timeout "
#define RETHROTTLE(api)                                                     \
    {                                                                       \
        HTTP_POST, "/" api "/{task_id}/_rethrottle", rethrottle, BODY_NONE, \
            "requests_per_second group_by"                                  \
    }

ROUTE_LIST(task_routes,
           {HTTP_GET, "/_tasks", list_tasks, BODY_NONE,
            SELECTOR_PARAMS WAIT_PARAMS "detailed group_by"},
           {HTTP_GET, "/_tasks/{task_id}", get_task, BODY_NONE, WAIT_PARAMS},
           {HTTP_POST, "/_tasks/_cancel", cancel_tasks, BODY_NONE,
            SELECTOR_PARAMS WAIT_PARAMS "group_by"},
           {HTTP_POST, "/_tasks/{task_id}/_cancel", cancel_tasks, BODY_NONE,
            SELECTOR_PARAMS WAIT_PARAMS "group_by"},
           RETHROTTLE("_reindex"), RETHROTTLE("_update_by_query"), RETHROTTLE("_delete_by_query"),
           {HTTP_GET, "/_cat/tasks", cat_tasks, BODY_NONE,
            SELECTOR_PARAMS "detailed timeout " CAT_PARAMS});
