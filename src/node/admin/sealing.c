#include "node/admin/sealing.h"
#include "base/log.h"
#include "node/transport/credentials.h"

enum { SHARE_MILLIS = 3000 };

bool node_open_keys(Node *node, Error *err)
{
    Arena *scratch = arena_create(NULL);
    Credentials credentials;
    if (credentials_load(&node->settings, scratch, &credentials, err))
        node->keys = key_ring_open(arena_format(scratch, "%s/security", node->data_path).ptr,
                                   credentials.secret, node->arena, err);
    arena_free(scratch);
    return node->keys != NULL;
}

void node_share_keys(Node *node)
{
    Arena *scratch = arena_create(NULL);
    const Members *members = cluster_state(node->cluster, scratch)->members;
    Str keys = key_ring_export(node->keys, scratch);
    Buf written = {0};
    wire_put_str(&written, keys);
    Str body = buf_move_to_arena(&written, scratch);
    VEC(PeerCall) calls = {0};
    VEC_FOR_EACH(member, members)
        if (keys.len && !str_is(member->id, node->id))
            vec_push(scratch, &calls,
                     (PeerCall){member->id, &take_keys_action, .body = body,
                                .timeout_millis = SHARE_MILLIS});
    if (calls.len)
        peer_call_all(node, calls.items, calls.len, scratch, NULL, NULL);
    VEC_FOR_EACH(call, &calls)
        if (call->error && !node->leaving)
            log_warn("node [%.*s] did not take the keys of stored secrets: %s", STR_ARG(call->node),
                     call->error->reason);
    arena_free(scratch);
}

static void share_keys(void *node)
{
    node_share_keys(node);
}

void node_share_keys_soon(Node *node)
{
    Arena *scratch = arena_create(NULL);
    if (key_ring_export(node->keys, scratch).len)
        errand_start(&node->shipping, share_keys, node);
    arena_free(scratch);
}

static bool on_take_keys(PeerRequest *request, Error *err)
{
    Str keys = wire_get_str(&request->in);
    return peer_check_read(&request->in, err) && key_ring_import(request->node->keys, keys, err);
}

const PeerAction take_keys_action = {"security/take_keys", on_take_keys, PEER_NO_SLOT};
