/* The life of a request: checks, its handler, and its reply in one piece or as a stream. */
#include "rest/server.h"
#include "base/breaker.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/memory.h"
#include "cluster/patience.h"
#include "node/monitor/traffic.h"
#include "node/search/fetch_window.h"
#include "node/stopping.h"
#include "rest/admission.h"
#include "rest/authorization.h"
#include "rest/console/console.h"
#include "rest/login.h"
#include "rest/media.h"
#include "rest/router.h"
#include "security/warrant.h"
#include "json/reshape.h"

enum { FIRST_REPLY_BYTES = 8192, RESHAPED_SLICE_BYTES = 16 << 10, RESHAPED_CHUNK_BYTES = 1 << 20 };

typedef struct Service {
    Node *node;
    const Router *router;
} Service;

typedef struct Exchange {
    RestCall call;
    HttpMethod method;
    const char *pattern;    /* Of its route; NULL if it has none, or was refused before. */
    Need need;              /* Of its route. */
    JsonReshaper *reshaper; /* NULL for a reply that goes out as written. */
    size_t reshaped;        /* The bytes of `call.out` that it has had, while some are left. */
    bool done;
} Exchange;

static bool check_params(const RestCall *call, const Route *route, Error *err)
{
    const HttpRequest *request = call->request;
    VEC_FOR_EACH(param, &request->params) {
        if (param->name.len && !str_is_listed(param->name, route->params) &&
            !str_is_listed(param->name, ROUTE_COMMON_PARAMS))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "request [%.*s] contains unrecognized parameter: [%.*s]",
                             STR_ARG(request->path), STR_ARG(param->name));
    }
    Str format = rest_param(call, "format");
    if (format.ptr && !str_is_listed(format, "json txt text"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "format [%.*s] is not supported",
                         STR_ARG(format));
    int64_t millis, patience = PATIENCE_DEFAULT;
    bool ok = rest_param_millis(call, "timeout", &millis, err) &&
              rest_param_millis(call, "master_timeout", &patience, err);
    cluster_set_patience(patience);
    return ok;
}

static bool check_body(const HttpRequest *request, const Route *route, Error *err)
{
    if (route->body == BODY_NONE && request->body.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "request [%s %.*s] does not support having a body", request->method_name,
                         STR_ARG(request->path));
    if (route->body == BODY_REQUIRED && request->body.len == 0)
        return error_set(err, ERR_PARSE, "request body is required");
    return media_check_body(request, err);
}

/* Elasticsearch gives these two errors as plain strings. */
static void reply_no_route(RestCall *call, unsigned allowed, HttpResponse *response)
{
    const HttpRequest *request = call->request;
    Str reason = arena_format(call->arena, "no handler found for uri [%.*s] and method [%s]",
                              STR_ARG(request->path), request->method_name);
    call->status = allowed ? 405 : 400;
    if (allowed) {
        response->allow = route_methods_text(allowed, call->arena).ptr;
        reason = arena_format(call->arena,
                              "Incorrect HTTP method for uri [%.*s] and method [%s], allowed: [%s]",
                              STR_ARG(request->path), request->method_name, response->allow);
    }
    json_begin_object(&call->out);
    json_put_string(&call->out, "error", reason);
    json_put_int(&call->out, "status", call->status);
    json_end_object(&call->out);
}

static void reply_error(RestCall *call, const Error *err)
{
    call->status = error_kind_status(err->kind);
    if (call->status >= 500)
        log_warn("%s %.*s: %s", call->request->method_name, STR_ARG(call->request->path),
                 err->reason);
    call->plain_text = false;
    json_rewind(&call->out, (JsonMark){0});
    json_begin_object(&call->out);
    rest_put_error(&call->out, err);
    json_put_int(&call->out, "status", call->status);
    json_end_object(&call->out);
}

static bool run_route(Exchange *exchange, const Route *route, Error *err)
{
    RestCall *call = &exchange->call;
    if (!authorize_route(call, route, err) || !check_params(call, route, err) ||
        !check_body(call->request, route, err) || !media_check_accept(call->request, err) ||
        !route->handler(call, err))
        return false;
    exchange->done = !call->produce;
    return exchange->done || call->produce(call, call->produce_state, &exchange->done, err);
}

static bool dispatch(const Service *service, Exchange *exchange, HttpResponse *response, Error *err)
{
    RestCall *call = &exchange->call;
    unsigned allowed;
    const Route *route = router_find(service->router, call, &allowed);
    if (!route) {
        reply_no_route(call, allowed, response);
        return true;
    }
    exchange->pattern = route->pattern;
    Warrant outer = warrant_begin(call->task.caller, exchange->need = route->need);
    bool ok = run_route(exchange, route, err);
    warrant_swap(outer);
    return ok;
}

static JsonReshaper *reshaper_for(const RestCall *call)
{
    if (call->plain_text || call->request->params.len == 0)
        return NULL;
    Str pretty = rest_param(call, "pretty");
    bool indent = pretty.ptr && !str_is(pretty, "false");
    /* A filter is for results: it must not hide an error. */
    StrList paths = call->status < 400 ? rest_param_list(call, "filter_path") : (StrList){0};
    return indent || paths.len ? json_reshaper_create(call->arena, indent, paths) : NULL;
}

/* Moves what the handler has written to `chunk`. Indenting can make that many times as large, so a
 * reshaper may leave some for the next chunk. */
static void drain(Exchange *exchange, Buf *chunk)
{
    Buf *written = &exchange->call.out.buf;
    if (!exchange->reshaper) {
        *chunk = *written;
        *written = (Buf){.budget = written->budget};
        return;
    }
    if (!chunk->data)
        chunk->budget = written->budget;
    while (exchange->reshaped < written->len && chunk->len < RESHAPED_CHUNK_BYTES) {
        size_t end = MIN(exchange->reshaped + RESHAPED_SLICE_BYTES, written->len);
        json_reshaper_feed(exchange->reshaper, str_slice(buf_str(written), exchange->reshaped, end),
                           chunk);
        exchange->reshaped = end;
    }
    if (exchange->reshaped == written->len)
        exchange->reshaped = written->len = 0;
}

static bool has_ended(const Exchange *exchange)
{
    return exchange->done && !exchange->reshaped;
}

static HttpChunk next_chunk(void *state, Buf *chunk)
{
    Exchange *exchange = state;
    RestCall *call = &exchange->call;
    if (!exchange->reshaper) { /* One buffer goes back and forth. */
        call->out.buf = *chunk;
        *chunk = (Buf){0};
    }
    Error err;
    cpu_acquire();
    Warrant outer = warrant_begin(call->task.caller, exchange->need);
    bool ok = exchange->reshaped || call->produce(call, call->produce_state, &exchange->done, &err);
    warrant_swap(outer);
    if (ok)
        drain(exchange, chunk);
    cpu_release();
    if (ok)
        return has_ended(exchange) ? HTTP_CHUNK_LAST : HTTP_CHUNK_MORE;
    log_warn("%s %.*s: the reply was cut off: %s", call->request->method_name,
             STR_ARG(call->request->path), err.reason);
    return HTTP_CHUNK_FAILED;
}

static void finish(void *state)
{
    Exchange *exchange = state;
    traffic_record(exchange->method, exchange->pattern ? exchange->pattern : "none",
                   exchange->call.status, clock_nanos() - exchange->call.task.start_nanos);
    buf_free(&exchange->call.out.buf);
    warrant_end_task(&exchange->call.task);
    free(exchange);
}

static bool is_abandoned(void *subject)
{
    const RestCall *call = subject;
    return call->node->stopping || (call->reads_only && http_request_abandoned(call->request));
}

static bool is_cancelled(void *state)
{
    const RestCall *call = &((const Exchange *)state)->call;
    return call->reads_only && call->task.cancelled;
}

static void make_stream(Node *node, HttpResponse *response)
{
    response->next = next_chunk;
    response->backlog_bytes = fetch_window_backlog(node_fetch_window(node));
    response->is_unwanted = is_cancelled;
}

static bool admit(void *context, const HttpRequest *request, HttpAdmission *admission, Error *err)
{
    Node *node = ((const Service *)context)->node;
    return admission_check_headers(node, request, admission, err) &&
           (console_takes(request) || login_check_headers(node, request, admission, err));
}

static void handle(void *context, const HttpRequest *request, HttpResponse *response)
{
    if (console_takes(request)) {
        console_serve(request, response);
        return;
    }
    const Service *service = context;
    Exchange *exchange = memory_new(Exchange);
    RestCall *call = &exchange->call;
    call->node = service->node;
    call->request = request;
    exchange->method = request->method;
    call->status = 200;
    admission_begin_task(call);
    call->task.caller = request->identity;
    call->task.abandoned = is_abandoned;
    call->task.abandoned_context = call;
    call->arena = call->task.arena;
    call->out.buf.budget = &call->task.budget;
    buf_reserve(&call->out.buf, FIRST_REPLY_BYTES);
    exchange->done = true;

    Error err;
    if (!admission_enter(call, &err) || !dispatch(service, exchange, response, &err)) {
        if (err.kind == ERR_CANCELLED && call->node->stopping)
            error_node_stopping(call->node, &err);
        reply_error(call, &err);
        exchange->done = true;
    }
    exchange->reshaper = reshaper_for(call);
    drain(exchange, &response->body);
    cpu_release();

    budget_favour(&call->task.budget);
    response->status = call->status;
    if (call->status == error_kind_status(ERR_UNAUTHORIZED))
        response->challenges = login_challenges(request);
    response->content_type =
        call->plain_text ? "text/plain; charset=UTF-8" : media_json_type(request);
    if (!has_ended(exchange))
        make_stream(call->node, response);
    response->finish = finish;
    response->state = exchange;
}

HttpServer *rest_server_start(Node *node, TlsIdentity tls, Error *err)
{
    static const char *const headers[] = {"X-Elastic-Product", "Elasticsearch", NULL};
    Service *service = arena_new(node->arena, Service);
    *service = (Service){node, router_of_server(node->arena)};
    HttpServerConfig config = {
        .host =
            arena_copy_str(node->arena, setting_str(&setting_network_host, &node->settings)).ptr,
        .port = (int)setting_int(&setting_http_port, &node->settings),
        .tls = tls,
        .has_login = node->logins != NULL,
        .max_body_bytes = (size_t)setting_int(&setting_max_content_length, &node->settings),
        .stall_millis = setting_int(&setting_http_stall_timeout, &node->settings),
        .max_connections = limits_max_connections(&node->settings),
        .compress = setting_bool(&setting_http_compression, &node->settings),
        .budget = &node->body_budget,
        .headers = headers,
        .admit = admit,
        .handle = handle,
        .context = service,
    };
    return http_server_start(&config, err);
}
