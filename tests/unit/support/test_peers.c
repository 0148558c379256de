#include "support/test_peers.h"
#include "base/cpu.h"
#include "node/transport/actions.h"
#include <stdio.h>
#include <stdlib.h>

PeerEvents peer_events;

static Str body_of(const PeerRequest *request)
{
    return (Str){(const char *)request->in.at, (size_t)(request->in.end - request->in.at)};
}

static bool echo(PeerRequest *request, Error *err UNUSED)
{
    peer_events.started++;
    buf_append_str(request->out, body_of(request));
    return true;
}

static bool fail_as_told(PeerRequest *request, Error *err)
{
    wire_get_error(&request->in, err);
    return false;
}

static bool hold(PeerRequest *request, Error *err)
{
    peer_events.started++;
    cpu_release();
    while (!peer_events.released || peer_events.started < peer_events.released) {
        if (!task_check(request->task, err)) {
            peer_events.cancelled++;
            return false;
        }
        usleep(1000);
    }
    buf_append_str(request->out, request->sender);
    peer_events.finished++;
    return true;
}

typedef struct Frames {
    int made, count;
    bool fails;
} Frames;

static bool next_frame(PeerRequest *request, void *state, bool *done, Error *err)
{
    Frames *frames = state;
    if (frames->made == frames->count)
        return error_set(err, ERR_CORRUPT, "failed after %d", frames->count);
    memset(buf_reserve(request->out, TEST_FRAME_BYTES), frames->made++, TEST_FRAME_BYTES);
    request->out->len += TEST_FRAME_BYTES;
    peer_events.frames++;
    *done = frames->made == frames->count && !frames->fails;
    return true;
}

static void note_finish(void *unused UNUSED)
{
    peer_events.finished++;
}

static bool start_frames(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Str body = arena_copy_str(arena, body_of(request));
    Frames *frames = request->produce_state = arena_new(arena, Frames);
    *frames = (Frames){0, (int)strtol(body.ptr, NULL, 10), str_ends_with(body, STR("!"))};
    request->produce = next_frame;
    arena_defer(arena, note_finish, NULL);
    bool done;
    return next_frame(request, frames, &done, err);
}

const PeerAction echo_action = {"echo", echo, 0};
const PeerAction reserved_echo_action = {"reserved_echo", echo, PEER_RESERVED};
const PeerAction fail_action = {"fail", fail_as_told, 0};
const PeerAction hold_action = {"hold", hold, PEER_FOR_REMOTES};
const PeerAction reserved_hold_action = {"reserved_hold", hold, PEER_RESERVED};
const PeerAction frames_action = {"frames", start_frames, PEER_FOR_REMOTES};

static bool await_revision(Node *node UNUSED, int64_t revision, Error *err)
{
    return revision <= TEST_NEWEST_REVISION || error_set(err, ERR_NO_LEADER, "behind");
}

Node *test_peer_try_start(const char *id, const char *settings, int64_t patience_millis, Error *err)
{
    static const PeerAction *const actions[] = {&ping_action,  &echo_action, &reserved_echo_action,
                                                &fail_action,  &hold_action, &reserved_hold_action,
                                                &frames_action};
    Arena *arena = arena_create(NULL);
    Node *node = arena_new(arena, Node);
    node->arena = arena;
    snprintf(node->id, sizeof node->id, "%s", id);
    random_uuid(node->session);
    node->cluster_name = STR("test");
    budget_init(&node->request_budget, "request", 1 << 30, NULL);
    node->memory.request_cap = 1 << 30;
    budget_init(&node->body_budget, "inflight_requests", 1 << 30, NULL);
    settings_put(arena, &node->settings, STR("transport.port"), STR("0"));
    for (Str rest = str_from(settings), value, name; str_split_next(&rest, ',', &value);)
        if (str_split_next(&value, '=', &name))
            settings_put(arena, &node->settings, name, value);
    TransportConfig config = {.node = node,
                              .listens = true,
                              .await_revision = await_revision,
                              .actions = {actions, COUNT_OF(actions)},
                              .patience_millis = patience_millis};
    node->transport = transport_start(&config, err);
    if (node->transport)
        return node;
    arena_free(arena);
    return NULL;
}

Node *test_peer_start(const char *id, const char *settings)
{
    Error err;
    Node *node = test_peer_try_start(id, settings, 60000, &err);
    assert_ok(node, err);
    return node;
}

void test_peer_stop(Node *node)
{
    transport_free(node->transport);
    int64_t held = node->request_budget.used + node->body_budget.used;
    arena_free(node->arena);
    assert_int_equal(held, 0);
}

PeerAddress test_peer_address(const Node *node)
{
    return (PeerAddress){str_from(node->id), str_from(node->session),
                         transport_url(node->transport)};
}

void test_peer_knows(Node *node, PeerAddress peer)
{
    transport_set_peers(node->transport, &peer, 1);
}

void assert_call_fails(Node *node, PeerCall call, ErrorKind kind, const char *reason)
{
    Arena *arena = arena_create(NULL);
    Error err;
    bool ok = peer_call(node, &call, arena, &err);
    arena_free(arena);
    assert_false(ok);
    if (err.kind != kind || !strstr(err.reason, reason))
        fail_msg("[%s: %s] is not [%s: %s]", error_kind_type(err.kind), err.reason,
                 error_kind_type(kind), reason);
}

void assert_echoes(Node *node, const char *target, const PeerAction *action, Str body)
{
    Arena *arena = arena_create(NULL);
    PeerCall call = {.node = str_from(target), .action = action, .body = body};
    Error err;
    assert_ok(peer_call(node, &call, arena, &err), err);
    assert_non_null(call.reply.ptr);
    assert_true(str_equals(call.reply, body));
    arena_free(arena);
}
