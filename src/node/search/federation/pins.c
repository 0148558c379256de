#include "node/search/federation/pins.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/search/federation/lookups.h"
#include "node/search/lookups.h"
#include "node/search/paging/pin_id.h"
#include "node/search/paging/point_in_time.h"

enum { CLOSE_MILLIS = 3000 };

typedef struct PointSpec {
    SearchTarget target;
    const WrittenQuery *filter;
    int64_t keep_alive_millis;
} PointSpec;

static void transfer_spec(Transfer *t, PointSpec *spec)
{
    transfer_target(t, &spec->target);
    transfer_written_query(t, &spec->filter);
    transfer_up_to(t, &spec->keep_alive_millis, KEEP_ALIVE_MAX_MILLIS);
}

static bool open_here(Node *node, const PointSpec *spec, Task *task, PartyAnswer *answer,
                      Error *err)
{
    Snapshot snapshot;
    if (!point_in_time_open(node, &spec->target, spec->filter, spec->keep_alive_millis, task,
                            &snapshot, err))
        return false;
    ShardFailures failures = {0};
    VEC_FOR_EACH(shard, &snapshot)
        if (shard->failure)
            vec_push(task->arena, &failures, shard->failure);
    *answer = (PartyAnswer){.pin = snapshot.grip.id,
                            .took_millis = (clock_nanos() - task->start_nanos) / NANOS_PER_MILLI};
    party_answer_list_shards(answer, &snapshot, failures, spec->target.alias, task->arena);
    return true;
}

static bool on_open(PeerRequest *request, Error *err)
{
    Task *task = request->task;
    PointSpec spec = {0};
    PartyAnswer answer;
    Transfer t = transfer_begin_reading(&request->in, task->arena, err);
    transfer_spec(&t, &spec);
    if (!transfer_end(&t, SEARCH_MESSAGE) || !peer_check_read(&request->in, err) ||
        !open_here(request->node, &spec, task, &answer, err))
        return error_keep_within_cluster(err);
    t = transfer_begin_writing(request->out, task->arena, err);
    transfer_party_answer(&t, &answer);
    if (transfer_end(&t, SEARCH_MESSAGE) && task_check(task, err))
        return true;
    Error ignored;
    pins_close_everywhere(request->node, PIN_POINT_IN_TIME, answer.pin, &(Freed){0}, &ignored);
    return false;
}

static bool read_party_answer(const PeerCall *call, Arena *arena, PartyAnswer *answer, Error *err)
{
    if (call->error) {
        *err = *call->error;
        return false;
    }
    WireReader in = wire_reader(call->reply);
    Transfer t = transfer_begin_reading(&in, arena, err);
    transfer_party_answer(&t, answer);
    transfer_require(&t, answer->pin.len > 0);
    return transfer_end(&t, SEARCH_MESSAGE);
}

static void add_shards(OpenedPoint *point, const PartyAnswer *answer, Arena *arena)
{
    point->shards.shards += (uint32_t)answer->roll.len;
    VEC_FOR_EACH(failure, &answer->failures)
        vec_push(arena, &point->shards.failures, *failure);
}

static PeerCall *ask_parties(const Federation *federation, PointSpec spec, Task *task, Error *err)
{
    Arena *arena = federation->arena;
    PeerCall *calls = arena_array(arena, PeerCall, federation->parties.len);
    for (size_t i = 0; i < federation->parties.len; i++) {
        const Party *party = &federation->parties.items[i];
        spec.target = party_target(federation, party);
        Buf body = {.budget = &task->budget};
        Transfer t = transfer_begin_writing(&body, arena, err);
        transfer_spec(&t, &spec);
        bool ok = transfer_end(&t, SEARCH_MESSAGE);
        calls[i] = party_call(federation, party, &federated_pin_action,
                              buf_move_to_arena(&body, arena), task);
        if (!ok)
            return NULL;
    }
    peer_call_all(federation->node, calls, federation->parties.len, arena, NULL, NULL);
    return calls;
}

static bool open_across(Federation *federation, PointSpec spec, Task *task, OpenedPoint *point,
                        Error *err)
{
    Arena *arena = federation->arena;
    size_t count = federation->parties.len;
    federation->kind = PIN_POINT_IN_TIME;
    const PeerCall *calls = ask_parties(federation, spec, task, err);
    if (!calls)
        return false;
    ClusterReports *reports = federation_reports(federation);
    const ShardRoll **rolls = arena_array(arena, const ShardRoll *, count);
    bool ok = true;
    for (size_t i = 0; i < count; i++) {
        Party *party = &federation->parties.items[i];
        PartyAnswer *answer = arena_new(arena, PartyAnswer);
        Error failure;
        if (read_party_answer(&calls[i], arena, answer, &failure)) {
            party->pin = answer->pin;
            party_answered(federation, i, answer, reports);
            rolls[i] = party->is_absent ? NULL : &answer->roll;
        } else if (!party_failed(federation, i, &failure, reports) && ok) {
            *err = failure;
            ok = false;
        }
        if (rolls[i])
            add_shards(point, answer, arena);
    }
    if (!ok || !task_check(task, err)) {
        federation_close(federation);
        return false;
    }
    const ShardPlaces *places = shard_rolls_place(rolls, count, arena);
    for (size_t i = 0; i < count; i++)
        federation->parties.items[i].places = places[i];
    federation_name(federation);
    point->id = federation->id;
    point->clusters = reports;
    return true;
}

bool point_in_time_open_across(Node *node, const SearchTarget *target,
                               const WrittenQuery *index_filter, int64_t keep_alive_millis,
                               Task *task, OpenedPoint *point, Error *err)
{
    Arena *arena = task->arena;
    PointSpec spec = {*target, index_filter, keep_alive_millis};
    Federation *federation;
    *point = (OpenedPoint){0};
    if (!pin_check_keep_alive(node, keep_alive_millis, err) ||
        !federation_of_target(node, &spec.target, arena, &federation, err) ||
        (index_filter &&
         !(lookups_fetch_remote(node, &index_filter->lookups, task, arena, err) &&
           lookups_fetch(node, &index_filter->lookups, &(Snapshot){0}, task, arena, err))))
        return false;
    if (federation)
        return open_across(federation, spec, task, point, err);
    PartyAnswer answer;
    if (!open_here(node, &spec, task, &answer, err))
        return false;
    point->id = answer.pin;
    add_shards(point, &answer, arena);
    return true;
}

static bool on_close(PeerRequest *request, Error *err)
{
    PinKind kind = wire_get_varint(&request->in) == PIN_SCROLL ? PIN_SCROLL : PIN_POINT_IN_TIME;
    Str id = wire_get_str(&request->in);
    Freed freed = {0};
    /* Another cluster may close only what it has been told of. */
    if (!peer_check_read(&request->in, err) ||
        !(str_is(id, "_all") ? error_bad_id(err, kind)
                             : pins_close_everywhere(request->node, kind, id, &freed, err)))
        return false;
    wire_put_varint(request->out, freed.shards);
    wire_put_varint(request->out, freed.is_partial);
    return true;
}

Freed federation_close(const Federation *federation)
{
    Arena *arena = arena_create(NULL);
    VEC(PeerCall) calls = {0};
    VEC_FOR_EACH(party, &federation->parties) {
        if (party->pin.len == 0)
            continue;
        Buf body = {0};
        wire_put_varint(&body, federation->kind);
        wire_put_str(&body, party->pin);
        vec_push(arena, &calls,
                 party_call(federation, party, &federated_close_action,
                            buf_move_to_arena(&body, arena), NULL));
        calls.items[calls.len - 1].timeout_millis = CLOSE_MILLIS;
    }
    if (calls.len)
        peer_call_all(federation->node, calls.items, calls.len, arena, NULL, NULL);
    Freed freed = {0};
    VEC_FOR_EACH(call, &calls) {
        WireReader in = wire_reader(call->reply);
        freed.shards += (uint32_t)wire_get_varint(&in);
        freed.is_partial |= wire_get_varint(&in) || call->error;
    }
    arena_free(arena);
    return freed;
}

static bool close_federation(const Federation *federation, Freed *freed, Error *err)
{
    Freed keeper = {0};
    if (federation->keeper.len && !pins_close_everywhere(federation->node, federation->kind,
                                                         federation->keeper, &keeper, err))
        return false;
    Freed parties = federation_close(federation);
    freed->shards += MAX(parties.shards, keeper.shards);
    freed->is_partial |= parties.is_partial || keeper.is_partial;
    return true;
}

bool pins_close_across(Node *node, PinKind kind, Str id, Freed *freed, Error *err)
{
    Arena *arena = arena_create(&node->request_budget);
    Federation *federation;
    bool ok = federation_of_id(node, kind, id, arena, &federation, err) &&
              (federation ? close_federation(federation, freed, err)
                          : pins_close_everywhere(node, kind, id, freed, err));
    arena_free(arena);
    return ok;
}

const PeerAction federated_pin_action = {"federation/pin", on_open, PEER_FOR_REMOTES};
const PeerAction federated_close_action = {"federation/close", on_close,
                                           PEER_FOR_REMOTES | PEER_NO_SLOT};
