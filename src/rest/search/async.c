/* `_async_search`: a search on a thread of its own, whose reply is kept in node/async. */
#include "base/clock.h"
#include "base/memory.h"
#include "node/async/access.h"
#include "node/async/store.h"
#include "node/node.h"
#include "node/stopping.h"
#include "rest/search/common.h"
#include "rest/tasks/common.h"
#include "security/warrant.h"
#include <inttypes.h>

enum {
    DEFAULT_WAIT_MILLIS = 1000,
    LEAST_KEEP_ALIVE_MILLIS = 1000,
    DEFAULT_KEEP_ALIVE_MILLIS = 5 * 24 * 3600 * 1000,
};

typedef struct Job {
    RestCall call; /* A copy that outlasts the connection. Its task is the search's. */
    HttpRequest request;
    ListedTask listed;
    AsyncSearch *search;
    SearchTarget target;
    SearchRequest parsed;
    ResponseStyle style;
    JsonWriter summary; /* Of the latest outcome. */
} Job;

static HttpParam copy_param(HttpParam param, Arena *arena)
{
    return (HttpParam){arena_copy_str(arena, param.name), arena_copy_str(arena, param.value)};
}

static bool copy_call(const RestCall *from, Job *job, Error *err)
{
    RestCall *call = &job->call;
    Arena *arena = call->arena;
    const HttpRequest *request = from->request;
    char *body = arena_try_alloc(arena, request->body.len + BUF_PADDING, "<async_search>", err);
    if (!body)
        return false;
    if (request->body.len)
        memcpy(body, request->body.ptr, request->body.len);
    job->request = (HttpRequest){
        .body = {body, request->body.len},
        .params = {arena_array(arena, HttpParam, request->params.len), request->params.len}};
    for (size_t i = 0; i < request->params.len; i++)
        job->request.params.items[i] = copy_param(request->params.items[i], arena);
    call->request = &job->request;
    for (; call->path_param_count < from->path_param_count; call->path_param_count++)
        call->path_params[call->path_param_count] =
            copy_param(from->path_params[call->path_param_count], arena);
    return true;
}

static bool is_abandoned(void *subject)
{
    const Job *job = subject;
    return tasks_are_winding_down(job->call.node->tasks) ||
           (job->search && async_search_is_dropped(job->search));
}

static Job *job_create(Node *node)
{
    Job *job = memory_new(Job);
    RestCall *call = &job->call;
    call->node = node;
    node_begin_task(node, &call->task);
    call->task.abandoned = is_abandoned;
    call->task.abandoned_context = job;
    call->arena = call->task.arena;
    call->task.caller = caller_hold(warrant_now().caller, call->arena);
    call->out.buf.budget = &call->task.budget;
    return job;
}

static void job_free(Job *job)
{
    tasks_leave(&job->listed);
    buf_free(&job->call.out.buf);
    buf_free(&job->summary.buf);
    job->search = NULL;
    warrant_end_task(&job->call.task);
    free(job);
}

static bool job_parse(Job *job, Error *err)
{
    RestCall *call = &job->call;
    const Json *body = rest_body(call, err), *overrides;
    return body && search_params_read(call, &overrides, err) &&
           search_target_read(call, &job->target, err) &&
           search_style_read(call, &job->style, err) &&
           search_request_parse(call->arena, body, overrides, &job->parsed, err) &&
           search_style_apply(job->style, &job->parsed, err) &&
           search_target_check(&job->target, &job->parsed, err);
}

static void summarize(Job *job, const SearchOutcome *outcome)
{
    json_rewind(&job->summary, (JsonMark){0});
    search_put_shards(&job->summary, &outcome->partial);
    clusters_put(&job->summary, outcome->clusters);
}

static JsonWriter *open_response(Job *job)
{
    json_rewind(&job->call.out, (JsonMark){0});
    json_put_object(&job->call.out, "response");
    return &job->call.out;
}

static void put_empty_response(Job *job)
{
    JsonWriter *out = open_response(job);
    json_put_int(out, "took", (clock_nanos() - job->call.task.start_nanos) / NANOS_PER_MILLI);
    json_put_bool(out, "timed_out", false);
    json_raw(out, buf_str(&job->summary.buf));
    json_put_object(out, "hits");
    json_key(out, "total");
    json_raw(out, job->style.total_as_int ? STR("0") : STR("{\"value\":0,\"relation\":\"gte\"}"));
    json_raw(out, STR("\"max_score\":null,\"hits\":[]"));
    json_end_object(out);
    json_end_object(out);
}

static bool put_response(Job *job, const SearchOutcome *outcome, Arena *arena, Error *err)
{
    Task *task = &job->call.task;
    int64_t limit = node_setting_int(job->call.node, &setting_async_response_size);
    SearchResponse *response = search_response_create(outcome, job->style, task, arena, err);
    JsonWriter *out = open_response(job);
    bool done = false;
    while (response && !done && (int64_t)out->buf.len <= limit)
        if (!task_check(task, err) ||
            !search_response_write(response, out, out->buf.len + REST_CHUNK_BYTES, &done, err))
            return false;
    json_end_object(out);
    return response && ((done && (int64_t)out->buf.len <= limit) ||
                        error_set(err, ERR_ILLEGAL_ARGUMENT,
                                  "Can't store an async search response larger than [%" PRId64
                                  "] bytes. This limit can be set by changing the [%s] setting.",
                                  limit, setting_async_response_size.name));
}

static bool publish(Job *job, int status, bool is_partial, Error *err)
{
    AsyncResult result = {buf_str(&job->call.out.buf), buf_str(&job->summary.buf), is_partial,
                          job->style.typed_keys, status};
    return async_search_publish(job->search, &result, err);
}

/* A part may fail where the whole will not, as when it has too many buckets. Then only the
 * progress is shown. */
static void report(void *subject, const SearchOutcome *so_far)
{
    Job *job = subject;
    Arena *scratch = arena_create_child(job->call.arena);
    Error ignored;
    summarize(job, so_far);
    if (!put_response(job, so_far, scratch, &ignored) || !publish(job, 0, true, &ignored)) {
        put_empty_response(job);
        publish(job, 0, true, &ignored);
    }
    arena_free(scratch);
}

static bool is_partial(const SearchOutcome *outcome)
{
    for (size_t i = 0; outcome->clusters && i < outcome->clusters->len; i++)
        if (outcome->clusters->items[i].status != CLUSTER_SUCCESSFUL)
            return true;
    return outcome->partial.failures.len || outcome->partial.timed_out;
}

static bool job_search(Job *job, Error *err)
{
    RestCall *call = &job->call;
    SearchOutcome outcome;
    job->target.watcher = (SearchWatcher){report, job};
    if (!node_search_target(call->node, &job->target, &job->parsed, &call->task, call->arena,
                            &outcome, err))
        return false;
    summarize(job, &outcome);
    if (search_has_failed(&outcome, job->target.allow_partial)) {
        put_empty_response(job);
        return publish(job, search_put_failure(&call->out, &outcome.partial), true, err);
    }
    return search_check_time(&outcome, job->target.allow_partial, err) &&
           put_response(job, &outcome, call->arena, err) &&
           publish(job, call->status, is_partial(&outcome), err);
}

static void job_run(void *subject)
{
    Job *job = subject;
    Error err;
    if (!job_search(job, &err)) {
        if (err.kind == ERR_CANCELLED && tasks_are_winding_down(job->call.node->tasks))
            error_node_stopping(job->call.node, &err);
        put_empty_response(job);
        rest_put_error(&job->call.out, &err);
        publish(job, error_kind_status(err.kind), true, &err);
    }
    job_free(job);
}

/* The job is its thread's only if this succeeds. */
static bool job_start(Job *job, AsyncSearch *search, Str opaque_id, Error *err)
{
    RestCall *call = &job->call;
    call->status = 200;
    job->search = search;
    async_search_hold(search, call->arena);
    job->listed = (ListedTask){.kind = rest_call_kind(CALL_SEARCH),
                               .subject = call,
                               .task = &call->task,
                               .opaque_id = arena_copy_str(call->arena, opaque_id)};
    tasks_enter(call->node->tasks, &job->listed);
    summarize(job, &(SearchOutcome){0});
    put_empty_response(job);
    return publish(job, 0, true, err) && tasks_spawn(call->node->tasks, job_run, job, err);
}

static bool read_keep_alive(const RestCall *call, int64_t *millis, Error *err)
{
    Str text = rest_param(call, "keep_alive");
    return !text.ptr || (rest_param_millis(call, "keep_alive", millis, err) &&
                         (*millis >= LEAST_KEEP_ALIVE_MILLIS ||
                          error_invalid_request(err,
                                                "[keep_alive] must be greater or equals "
                                                "than 1 second, got: %.*s",
                                                STR_ARG(text))));
}

static AsyncSearch *launch(RestCall *call, int64_t keep_alive_millis, Error *err)
{
    Job *job = job_create(call->node);
    AsyncSearch *search =
        copy_call(call, job, err) && job_parse(job, err)
            ? async_search_add(call->node->async_searches, keep_alive_millis, call->arena, err)
            : NULL;
    if (search && job_start(job, search, rest_opaque_id(call), err))
        return search;
    if (search)
        async_search_drop(search);
    job_free(job);
    return NULL;
}

static bool submit(RestCall *call, Error *err)
{
    int64_t wait_millis = DEFAULT_WAIT_MILLIS, keep_alive_millis = DEFAULT_KEEP_ALIVE_MILLIS;
    bool keeps = false;
    if (rest_param(call, "scroll").ptr)
        return error_invalid_request(err, "[scroll] queries are not supported");
    if (!rest_param_millis(call, "wait_for_completion_timeout", &wait_millis, err) ||
        !rest_param_bool(call, "keep_on_completion", &keeps, err) ||
        !read_keep_alive(call, &keep_alive_millis, err))
        return false;
    AsyncSearch *search = launch(call, keep_alive_millis, err);
    if (!search)
        return false;
    call->reads_only = true;
    bool ok = async_search_await(search, wait_millis, &call->task, err);
    AsyncView view = async_search_view(search, call->arena);
    /* Nobody will know the id of one whose client has left. */
    if (!ok || (view.result.status && !keeps)) {
        async_search_drop(search);
        view.id = STR_NONE;
    }
    if (ok)
        call->status = async_view_write(&view, true, &call->out);
    return ok;
}

static bool access_search(RestCall *call, AsyncVerb verb, Error *err)
{
    AsyncAccess access = {.id = rest_param(call, "id"),
                          .verb = verb,
                          .names_key_style = rest_param(call, "typed_keys").ptr != NULL};
    Str reply;
    call->reads_only = verb != ASYNC_DELETE;
    if (!rest_param_bool(call, "typed_keys", &access.typed_keys, err) ||
        !read_keep_alive(call, &access.keep_alive_millis, err) ||
        !rest_param_millis(call, "wait_for_completion_timeout", &access.wait_millis, err) ||
        !async_search_access(call->node, access, &call->task, &call->status, &reply, err))
        return false;
    if (verb == ASYNC_DELETE)
        return rest_acknowledge(call);
    json_raw(&call->out, reply);
    return true;
}

static bool get_result(RestCall *call, Error *err)
{
    return access_search(call, ASYNC_GET, err);
}

static bool get_status(RestCall *call, Error *err)
{
    return access_search(call, ASYNC_STATUS, err);
}

static bool delete_search(RestCall *call, Error *err)
{
    return access_search(call, ASYNC_DELETE, err);
}

#define SUBMIT_PARAMS "wait_for_completion_timeout keep_on_completion keep_alive " SEARCH_PARAMS

ROUTE_LIST(async_search_routes,
           {HTTP_POST, "/_async_search", submit, BODY_OPTIONAL, SUBMIT_PARAMS, NEED_READ},
           {HTTP_POST, "/{index}/_async_search", submit, BODY_OPTIONAL, SUBMIT_PARAMS, NEED_READ},
           {HTTP_GET, "/_async_search/{id}", get_result, BODY_NONE,
            "wait_for_completion_timeout keep_alive typed_keys", NEED_READ},
           {HTTP_GET, "/_async_search/status/{id}", get_status, BODY_NONE, "keep_alive", NEED_READ},
           {HTTP_DELETE, "/_async_search/{id}", delete_search, BODY_NONE, "", NEED_READ});
