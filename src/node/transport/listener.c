/* Answers peers: checks a call by its headers, runs its handler, and sends the reply. */
#include "base/clock.h"
#include "base/cpu.h"
#include "node/login/logins.h"
#include "node/search/fetch_window.h"
#include "node/settings.h"
#include "node/stopping.h"
#include "node/transport/handling.h"
#include "node/transport/packing.h"
#include "node/transport/state.h"

enum { LEAST_BODY_LIMIT = 1 << 30 };

typedef struct Incoming {
    Transport *transport;
    const HttpRequest *request;
    Envelope envelope;
    const PeerAction *action;
    const Caller *key; /* With which another cluster has logged in. */
    Handling handling;
    Peer *caller; /* Of a stream, if it is a member of this cluster. */
} Incoming;

static Str offer_of(const HttpRequest *request)
{
    Str login = http_request_header(request, "Authorization"), scheme = STR(PEER_SECRET_SCHEME);
    return str_starts_with(login, scheme) ? str_skip(login, scheme.len) : STR("");
}

static bool check_secret(Incoming *incoming, bool from_remote, Arena *arena, Error *err)
{
    const Credentials *credentials = &incoming->transport->credentials;
    Logins *logins = incoming->transport->config.node->logins;
    Str offer = offer_of(incoming->request);
    if (from_remote && logins)
        return (incoming->key = logins_cross_cluster_caller(logins, offer, arena, err)) ||
               error_set(err, ERR_FORBIDDEN,
                         "the remote cluster refuses the call: its credential is not a valid "
                         "cross-cluster API key there");
    if (credentials->secret.len == 0)
        return true;
    if (!from_remote)
        return tls_secret_matches(credentials->secret, offer) ||
               error_set(err, ERR_NODE_UNREACHABLE,
                         "the call is refused: it does not have the cluster's secret");
    VEC_FOR_EACH(secret, &credentials->remote_secrets)
        if (tls_secret_matches(*secret, offer))
            return node_check_no_login_needed(incoming->transport->config.node, err);
    return error_set(err, ERR_FORBIDDEN,
                     "the remote cluster refuses the call: its credential is not among the "
                     "secrets of [transport.ssl.remote_secrets_file] there");
}

static bool check_form(const HttpRequest *request, Error *err)
{
    /* No form can send this type, and a script must first ask leave, which it never gets. */
    if (request->method != HTTP_POST ||
        !str_is(http_request_header(request, "Content-Type"), PEER_CALL_TYPE))
        return error_set(err, ERR_MEDIA_TYPE,
                         "this is the transport port, which takes only calls from other nodes");
    return true;
}

static bool check_target(const Transport *transport, const Envelope *envelope, Error *err)
{
    const Node *node = transport->config.node;
    bool is_peer = !envelope->from_remote;
    if (is_peer && !transport->roster)
        return error_set(err, ERR_NODE_UNREACHABLE, "node [%s] is in no cluster", node->id);
    if (is_peer && !str_equals(envelope->cluster, node->cluster_name))
        return error_set(err, ERR_NODE_UNREACHABLE,
                         "the call is for cluster [%.*s], but reached a node of [%.*s]",
                         STR_ARG(envelope->cluster), STR_ARG(node->cluster_name));
    if ((is_peer || envelope->target.len) && !str_is(envelope->target, node->id))
        return error_set(err, ERR_NODE_UNREACHABLE, "the call is for node [%.*s], but reached [%s]",
                         STR_ARG(envelope->target), node->id);
    if (is_peer && !str_is(envelope->session, node->session))
        return error_set(err, ERR_NODE_UNREACHABLE,
                         "the call is for another run of node [%s], which has restarted", node->id);
    return !transport->stopped ||
           error_set(err, ERR_NODE_UNREACHABLE, "node [%s] is stopping", node->id);
}

static const PeerAction *find_action(PeerActionTable table, Str name)
{
    for (size_t i = 0; i < table.len; i++)
        if (str_is(name, table.items[i]->name))
            return table.items[i];
    return NULL;
}

static bool admit(void *context, const HttpRequest *request, HttpAdmission *admission, Error *err)
{
    Transport *transport = context;
    Incoming *incoming = arena_new(admission->arena, Incoming);
    incoming->transport = transport;
    incoming->request = request;
    Envelope *envelope = &incoming->envelope;
    bool is_read = envelope_read(http_request_header(request, PEER_ENVELOPE_HEADER),
                                 admission->arena, envelope, err);
    /* A stranger learns nothing, and one with any secret may learn that its version differs. */
    Error ignored;
    if (!is_read)
        envelope->from_remote = check_secret(incoming, true, admission->arena, &ignored);
    if (!check_secret(incoming, envelope->from_remote, admission->arena, err) ||
        !check_form(request, err) || !is_read || !check_target(transport, envelope, err))
        return false;
    incoming->action = find_action(transport->config.actions, envelope->action);
    if (!incoming->action)
        return error_set(err, ERR_NODE_UNREACHABLE, "node [%s] has no action [%.*s]",
                         transport->config.node->id, STR_ARG(envelope->action));
    if (envelope->from_remote && !(incoming->action->flags & PEER_FOR_REMOTES))
        return error_set(err, ERR_FORBIDDEN, "another cluster may not call [%s]",
                         incoming->action->name);
    if (!envelope->from_remote && incoming->action->flags & PEER_RESERVED)
        admission->budget = &transport->reserve;
    admission->state = incoming;
    return true;
}

static bool is_abandoned(void *subject)
{
    const Incoming *incoming = subject;
    const Transport *transport = incoming->transport;
    if (incoming->action->flags & PEER_RESERVED)
        return transport->stopped;
    return transport->stopped || transport->config.node->stopping ||
           http_request_abandoned(incoming->request);
}

static void put_frame(Handling *handling, FrameKind kind, const Error *err, Buf *chunk)
{
    if (kind == FRAME_ERROR) {
        handling->out.len = 0;
        wire_put_error(&handling->out, err);
    }
    frame_write(chunk, kind, buf_str(&handling->out));
}

static FrameKind step(Incoming *incoming, Error *err)
{
    Handling *handling = &incoming->handling;
    FrameKind kind = handling_step(handling, err);
    if (kind != FRAME_ERROR && incoming->envelope.from_remote)
        reply_pack(&handling->out, incoming->envelope.may_compress,
                   clock_nanos() - handling->task.start_nanos);
    cpu_release();
    const Transport *transport = incoming->transport;
    const Node *node = transport->config.node;
    if (kind == FRAME_ERROR && err->kind == ERR_CANCELLED && (transport->stopped || node->stopping))
        error_node_stopping(node, err);
    return kind;
}

static HttpChunk next_chunk(void *state, Buf *chunk)
{
    Incoming *incoming = state;
    Error err;
    FrameKind kind = step(incoming, &err);
    put_frame(&incoming->handling, kind, &err, chunk);
    traffic_add(&incoming->transport->traffic.sent_bytes, chunk->len);
    return kind == FRAME_MORE ? HTTP_CHUNK_MORE : HTTP_CHUNK_LAST;
}

static void finish(void *state)
{
    Incoming *incoming = state;
    handling_end(&incoming->handling);
    peer_release(incoming->caller);
}

/* One that is frozen or cut off never hangs up. */
static bool caller_has_left(void *state)
{
    const Peer *caller = ((const Incoming *)state)->caller;
    return caller && caller->gone;
}

static bool begin_stream(Incoming *incoming, HttpResponse *response, Error *err)
{
    Transport *transport = incoming->transport;
    Budget *budget = &incoming->handling.task.budget;
    size_t backlog = fetch_window_backlog(node_fetch_window(transport->config.node));
    /* Frames wait in the socket on this node's account, until the task ends. */
    if (!budget_reserve(budget, backlog, "<fetch_chunk>", err))
        return false;
    Error stranger;
    if (!incoming->envelope.from_remote && transport->roster)
        incoming->caller = roster_find(transport->roster, incoming->envelope.sender, &stranger);
    response->content_type = PEER_STREAM_TYPE;
    response->body.budget = budget;
    response->next = next_chunk;
    response->patient = true;
    response->backlog_bytes = backlog;
    response->is_unwanted = caller_has_left;
    put_frame(&incoming->handling, FRAME_MORE, err, &response->body);
    return true;
}

static bool await_turn(Incoming *incoming, Error *err)
{
    const TransportConfig *config = &incoming->transport->config;
    int64_t revision = incoming->envelope.from_remote ? 0 : incoming->envelope.revision;
    if (revision > 0 && config->await_revision &&
        !config->await_revision(config->node, revision, err))
        return false;
    return !is_abandoned(incoming) ||
           error_set(err, ERR_NODE_UNREACHABLE, "node [%s] is stopping, or its caller has hung up",
                     config->node->id);
}

static bool take_caller(Incoming *incoming, Error *err)
{
    const Envelope *envelope = &incoming->envelope;
    Handling *handling = &incoming->handling;
    Arrivals *arrivals = incoming->transport->arrivals;
    Task *task = &handling->task;
    WireReader *in = &handling->request.in;
    Str description =
        envelope->caller_in_body ? wire_get_bytes(in, envelope->caller_in_body) : envelope->caller;
    if (in->failed)
        return peer_check_read(in, err);
    handling->need = envelope->need;
    if (!envelope->from_remote)
        return arrivals_from_peer(arrivals, description, task->arena, &task->caller, err);
    if (handling->need != NEED_DISCOVER)
        handling->need = NEED_READ;
    return arrivals_from_remote(arrivals, incoming->key, description, task->arena, &task->caller,
                                err);
}

static bool run(Incoming *incoming, HttpResponse *response, Error *err)
{
    if (!await_turn(incoming, err))
        return false;
    Handling *handling = &incoming->handling;
    handling_begin(handling, incoming->transport->config.node, incoming->action);
    handling->request.sender = incoming->envelope.sender;
    handling->request.from_remote = incoming->envelope.from_remote;
    handling->request.in = wire_reader(incoming->request->body);
    handling->task.abandoned = is_abandoned;
    handling->task.abandoned_context = incoming;
    response->finish = finish;
    response->state = incoming;
    FrameKind kind = take_caller(incoming, err) ? step(incoming, err) : FRAME_ERROR;
    if (kind == FRAME_LAST) {
        response->content_type = PEER_WHOLE_TYPE;
        response->body = handling->out;
        handling->out = (Buf){0};
    } else if (kind == FRAME_MORE) {
        return begin_stream(incoming, response, err);
    }
    return kind != FRAME_ERROR;
}

static void handle(void *context, const HttpRequest *request, HttpResponse *response)
{
    Traffic *traffic = &((Transport *)context)->traffic;
    Error err;
    response->status = 200;
    if (request->refusal || !run(request->admitted, response, &err)) {
        const Error *failure = request->refusal ? request->refusal : &err;
        response->status = error_kind_status(failure->kind);
        response->content_type = PEER_ERROR_TYPE;
        wire_put_error(&response->body, failure);
    }
    traffic_add(&traffic->received_count, 1);
    traffic_add(&traffic->received_bytes, request->body.len);
    traffic_add(&traffic->sent_count, 1);
    traffic_add(&traffic->sent_bytes, response->body.len);
}

HttpServer *transport_listen(Transport *transport, const char *host, Error *err)
{
    Node *node = transport->config.node;
    if (node->logins && transport->credentials.remote_secrets.len) {
        error_set(err, ERR_ILLEGAL_ARGUMENT,
                  "a cluster with a login takes only cross-cluster API keys from other clusters: "
                  "remove [transport.ssl.remote_secrets_file]");
        return NULL;
    }
    /* A forwarded bulk is larger than it was when it came. */
    int64_t limit =
        MAX(4 * setting_int(&setting_max_content_length, &node->settings), LEAST_BODY_LIMIT);
    transport->arrivals = arrivals_create(transport->arena);
    budget_init(&transport->reserve, "transport_reserve", limit, NULL);
    HttpServerConfig config = {
        .host = host,
        .port = (int)setting_int(&setting_transport_port, &node->settings),
        .tls = transport->credentials.identity,
        .has_login = transport->credentials.secret.len > 0,
        .max_body_bytes = (size_t)limit,
        .budget = &node->body_budget,
        .admit = admit,
        .handle = handle,
        .context = transport,
    };
    return http_server_start(&config, err);
}
