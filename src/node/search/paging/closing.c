#include "node/search/paging/closing.h"
#include "node/node.h"
#include "node/search/paging/pin_id.h"
#include "node/search/paging/reminders.h"

enum { CLOSE_MILLIS = 1000 };

static bool on_close(PeerRequest *request, Error *err)
{
    PinKind kind = (PinKind)(wire_get_varint(&request->in) % PIN_KIND_COUNT);
    Str id = wire_get_str(&request->in);
    if (!peer_check_read(&request->in, err))
        return false;
    wire_put_varint(request->out, pins_close(request->node->pins, kind, id));
    return true;
}

/* It frees memory, so a lack of that must not refuse it. */
const PeerAction pin_close_action = {"search/close", on_close, PEER_RESERVED | PEER_NO_SLOT};

Freed pins_close_on(Node *node, StrList nodes, PinKind kind, Str id)
{
    Arena *arena = arena_create(NULL);
    Buf body = {0};
    wire_put_varint(&body, kind);
    wire_put_str(&body, id);
    Freed freed = {0};
    VEC(PeerCall) calls = {0};
    VEC_FOR_EACH(holder, &nodes) {
        if (str_is(*holder, node->id))
            freed.shards += pins_close(node->pins, kind, id);
        else
            vec_push(arena, &calls,
                     (PeerCall){*holder, &pin_close_action, .body = buf_str(&body),
                                .timeout_millis = CLOSE_MILLIS});
    }
    if (calls.len)
        peer_call_all(node, calls.items, calls.len, arena, NULL, NULL);
    VEC_FOR_EACH(call, &calls) {
        WireReader in = wire_reader(call->reply);
        freed.shards += (uint32_t)wire_get_varint(&in);
        freed.is_partial |= call->error != NULL;
        if (call->error && (kind == PIN_JOB || kind == PIN_LEDGER))
            reminders_add(node->reminders, call);
    }
    buf_free(&body);
    arena_free(arena);
    return freed;
}

static StrList all_nodes(Node *node, Arena *arena)
{
    const Members *members = cluster_state(node->cluster, arena)->members;
    StrList nodes = {arena_array(arena, Str, members->len + 1), 1};
    nodes.items[0] = str_from(node->id);
    VEC_FOR_EACH(member, members)
        if (!str_is(member->id, node->id))
            nodes.items[nodes.len++] = member->id;
    return nodes;
}

bool pins_close_everywhere(Node *node, PinKind kind, Str id, Freed *freed, Error *err)
{
    Arena *arena = arena_create(&node->request_budget);
    PinPlaces places = {0};
    bool ok = true;
    if (str_is(id, "_all"))
        places.nodes = all_nodes(node, arena);
    else
        ok = pin_id_read(node, kind, id, arena, &places, err);
    Freed more = ok ? pins_close_on(node, places.nodes, kind, id) : (Freed){0};
    *freed = (Freed){freed->shards + more.shards, freed->is_partial || more.is_partial};
    arena_free(arena);
    return ok;
}
