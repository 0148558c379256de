#include "node/search/paging/bookmark.h"
#include "node/search/pins.h"

typedef struct Kept {
    Bookmark bookmark;
    Arena *arena;
} Kept;

static void put_bookmark(Buf *out, Bookmark bookmark)
{
    wire_put_varint(out, bookmark.pages);
    wire_put_str(out, bookmark.bytes);
}

static Bookmark get_bookmark(WireReader *in)
{
    uint64_t pages = wire_get_varint(in);
    return (Bookmark){pages, wire_get_str(in)};
}

static Pin *claim(PeerRequest *request, Str id, Error *err)
{
    return peer_check_read(&request->in, err)
               ? pin_claim(request->node, PIN_SCROLL, id, request->task->arena, err)
               : NULL;
}

static bool on_load(PeerRequest *request, Error *err)
{
    Str id = wire_get_str(&request->in);
    Pin *pin = claim(request, id, err);
    if (!pin)
        return false;
    const Kept *kept = pin->state;
    if (kept)
        put_bookmark(request->out, kept->bookmark);
    pin_unclaim(request->node, pin, 0);
    return kept || error_pin_missing(err, id);
}

static bool on_store(PeerRequest *request, Error *err)
{
    Str id = wire_get_str(&request->in);
    Bookmark next = get_bookmark(&request->in);
    uint64_t keep_alive_millis = wire_get_varint(&request->in);
    request->in.failed |= keep_alive_millis > KEEP_ALIVE_MAX_MILLIS;
    Pin *pin = claim(request, id, err);
    if (!pin)
        return false;
    Kept *kept = pin->state;
    bool follows = next.pages == (kept ? kept->bookmark.pages : 0) + 1;
    if (follows) {
        Arena *arena = arena_create_child(pin->arena);
        next.bytes = arena_copy_str(arena, next.bytes);
        pin->state = arena_copy(arena, &(Kept){next, arena}, sizeof(Kept));
        arena_free(kept ? kept->arena : NULL);
    }
    pin_unclaim(request->node, pin, (int64_t)keep_alive_millis);
    return follows || error_set(err, ERR_VERSION_CONFLICT,
                                "another request has read this page of the scroll meanwhile");
}

const PeerAction bookmark_load_action = {"search/bookmark/load", on_load, PEER_NO_SLOT};
const PeerAction bookmark_store_action = {"search/bookmark/store", on_store, PEER_NO_SLOT};

bool bookmark_load(Node *node, Str keeper, Str id, Task *task, Arena *arena, Bookmark *bookmark,
                   Error *err)
{
    Buf body = {0};
    wire_put_str(&body, id);
    PeerCall call = {keeper, &bookmark_load_action, .body = buf_move_to_arena(&body, arena),
                     .task = task};
    if (!peer_call(node, &call, arena, err))
        return false;
    WireReader in = wire_reader(call.reply);
    *bookmark = get_bookmark(&in);
    return peer_check_read(&in, err);
}

/* Under no task: a cancellation would leave it unknown whether the scroll has moved. */
bool bookmark_store(Node *node, Str keeper, Str id, Bookmark bookmark, int64_t keep_alive_millis,
                    Arena *arena, Error *err)
{
    Buf body = {0};
    wire_put_str(&body, id);
    put_bookmark(&body, bookmark);
    wire_put_varint(&body, (uint64_t)keep_alive_millis);
    PeerCall call = {keeper, &bookmark_store_action, .body = buf_move_to_arena(&body, arena)};
    return peer_call(node, &call, arena, err);
}
