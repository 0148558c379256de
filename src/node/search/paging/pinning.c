#include "node/search/paging/pinning.h"
#include "node/node.h"
#include "node/search/holder/ask.h"
#include "node/search/holder/messages.h"
#include "node/search/lookups.h"
#include "node/search/paging/closing.h"
#include "node/search/paging/pin_id.h"
#include "node/search/placement.h"

static void transfer_filter(Transfer *t, void *filter)
{
    transfer_written_query(t, filter);
}

/* Answers with a byte if the shard may match. */
static bool answer_filter(const void *input, ShardContext *shard, const IndexMeta *meta UNUSED,
                          Buf *out, Error *err)
{
    const WrittenQuery *filter = *(const WrittenQuery *const *)input;
    bool may = true;
    if (filter && !shard_may_match(shard, filter->query, &may, err))
        return false;
    if (may)
        buf_append_char(out, 1);
    return true;
}

/* Asked without a filter, under a grip with an id, it only has the peers pin their views. */
static const ShardQuestion pin_question = {&pin_take_action, sizeof(WrittenQuery *),
                                           transfer_filter, answer_filter};

static bool on_take(PeerRequest *request, Error *err)
{
    return shards_answer(request, &pin_question, err);
}

const PeerAction pin_take_action = {"search/pin", on_take, PEER_NEW_WORK};

static bool is_wanted(const ShardSnapshot *shard, const void *answers)
{
    return shard->failure || ((const ShardAnswer *)answers)[shard->position].bytes.len;
}

static bool drop_unmatched(Node *node, const WrittenQuery *filter, Task *task, Arena *arena,
                           Snapshot *snapshot, Error *err)
{
    const ShardAnswer *answers =
        lookups_fetch(node, &filter->lookups, snapshot, task, task->arena, err)
            ? shards_ask(node, snapshot, &pin_question, &filter, task, arena, err)
            : NULL;
    if (!answers)
        return false;
    for (size_t i = 0; i < snapshot->len; i++) {
        if (answers[i].failure && !snapshot->items[i].failure) {
            *err = *answers[i].failure;
            return false;
        }
    }
    snapshot_keep(snapshot, is_wanted, answers);
    return true;
}

static bool check_shards(const PinSpec *spec, const Snapshot *snapshot, Error *err)
{
    VEC_FOR_EACH(shard, snapshot) {
        if (shard->failure && spec->needs_all_shards) {
            *err = *shard->failure;
            return false;
        }
    }
    return true;
}

static void close_grip(Node *node, const Grip *grip)
{
    Error ignored;
    pins_close_everywhere(node, grip->kind, grip->id, &(Freed){0}, &ignored);
}

/* The id names the nodes, so each change of copies starts anew. */
static bool pin_on_peers(Node *node, PinKind kind, const PinSpec *spec, Task *task, Arena *arena,
                         Snapshot *snapshot, Error *err)
{
    const WrittenQuery *none = NULL;
    for (bool again = true; again;) {
        snapshot->grip =
            (Grip){kind, pin_id_create(node, snapshot, arena),
                   .keep_alive_millis = spec->keep_alive_millis, .slicing = spec->slicing};
        if (!check_shards(spec, snapshot, err))
            return false;
        if (node_is_alone(node))
            return true;
        bool ok = shards_ask_once(node, snapshot, &pin_question, &none, task, arena,
                                  arena_array(arena, ShardAnswer, snapshot->len), &again, err);
        if (!ok || again)
            close_grip(node, &snapshot->grip);
        if (!ok)
            return false;
    }
    return true;
}

static bool take(Node *node, PinKind kind, const PinSpec *spec, Task *task, Arena *arena,
                 Snapshot *snapshot, Error *err)
{
    Arena *holder = arena_create_child(arena);
    *snapshot = (Snapshot){0};
    bool ok = (!spec->target || snapshot_take_apart(node, spec->target, spec->routable_query, task,
                                                    holder, arena, snapshot, err)) &&
              (!spec->index_filter ||
               drop_unmatched(node, spec->index_filter, task, arena, snapshot, err)) &&
              pin_on_peers(node, kind, spec, task, arena, snapshot, err);
    snapshot_detach(snapshot, arena);
    arena_free(holder);
    if (ok && !(ok = snapshot_cut(snapshot, &spec->slicing, false, task, arena, err)))
        close_grip(node, &snapshot->grip);
    snapshot->grip.slicing = (Slicing){0};
    return ok;
}

bool pin_take(Node *node, Pin *pin, const PinSpec *spec, Task *task, Snapshot *whole, Error *err)
{
    if (!take(node, pin->kind, spec, task, pin->arena, whole, err))
        return false;
    pin->id = whole->grip.id;
    bool has_peers = false;
    VEC_FOR_EACH(shard, whole) {
        has_peers |= shard->node.len > 0;
        if (shard->view || node_is_alone(node))
            vec_push(pin->arena, &pin->snapshot, *shard);
    }
    if ((has_peers && pin->snapshot.len == 0) || pin_open(node, pin, err))
        return true;
    close_grip(node, &whole->grip);
    return false;
}

bool pin_find(Node *node, PinKind kind, Str id, int64_t keep_alive_millis, Arena *arena,
              Snapshot *snapshot, Error *err)
{
    PinPlaces places;
    if (!pin_id_read(node, kind, id, arena, &places, err))
        return false;
    bool is_here = false;
    VEC_FOR_EACH(holder, &places.nodes)
        is_here |= str_is(*holder, node->id);
    /* A pin is found by its whole id, so the places of one that is found are true. */
    const Pin *pin = is_here ? pin_use(node, kind, id, keep_alive_millis, arena, err) : NULL;
    if ((is_here && !pin) || !pin_check_readable(node, &places.shards, arena, err))
        return false;
    *snapshot = pin && node_is_alone(node) ? pin->snapshot : places.shards;
    for (size_t i = 0; pin && !node_is_alone(node) && i < pin->snapshot.len; i++)
        if (pin->snapshot.items[i].position < snapshot->len)
            snapshot->items[pin->snapshot.items[i].position] = pin->snapshot.items[i];
    snapshot->grip = (Grip){kind, id, .keep_alive_millis = keep_alive_millis};
    VEC_FOR_EACH(shard, snapshot)
        if (!shard->view && !shard->failure && shard->node.len == 0)
            return error_pin_missing(err, id);
    return true;
}

typedef struct Hold {
    Node *node;
    Grip grip;
} Hold;

static void end_hold(void *subject)
{
    const Hold *hold = subject;
    close_grip(hold->node, &hold->grip);
}

bool snapshot_hold(Node *node, const PinSpec *spec, Task *task, Arena *arena, Snapshot *snapshot,
                   Error *err)
{
    PinSpec lasting = *spec;
    lasting.keep_alive_millis = JOB_KEEP_ALIVE_MILLIS;
    if (!take(node, PIN_JOB, &lasting, task, arena, snapshot, err))
        return false;
    arena_defer(arena, end_hold, arena_copy(arena, &(Hold){node, snapshot->grip}, sizeof(Hold)));
    return true;
}
