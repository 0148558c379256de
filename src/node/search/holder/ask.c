#include "node/search/holder/ask.h"
#include "base/clock.h"
#include "node/search/holder/grip.h"
#include "node/search/holder/messages.h"
#include "node/search/pins.h"
#include "node/search/placement.h"

typedef struct Asking {
    const ShardQuestion *question;
    void *input;
    int64_t now_millis;
    Task *task;
    Arena *arena;
    const Snapshot *shards; /* Those that are here. */
    ShardAnswer *answers;   /* For each of them. */
} Asking;

static void answer_here(void *context)
{
    Asking *asking = context;
    Arena *scratch = arena_create_child(asking->arena);
    asking->answers = arena_array(asking->arena, ShardAnswer, asking->shards->len);
    Buf out = {.budget = &asking->task->budget};
    for (size_t i = 0; i < asking->shards->len; i++) {
        const ShardSnapshot *shard = &asking->shards->items[i];
        ShardAnswer *answer = &asking->answers[i];
        ShardContext bound = snapshot_context(shard, asking->now_millis, asking->task, scratch);
        Error err;
        out.len = 0;
        if (shard->failure) {
            answer->failure = shard->failure;
        } else if (task_check(asking->task, &err) &&
                   asking->question->answer(asking->input, &bound, shard->meta, &out, &err)) {
            char *padded = arena_alloc(asking->arena, out.len + BUF_PADDING);
            answer->bytes = (Str){out.len ? memcpy(padded, out.data, out.len) : padded, out.len};
        } else {
            answer->failure = arena_copy(asking->arena, &err, sizeof err);
        }
        arena_reset(scratch);
    }
    buf_free(&out);
    arena_free(scratch);
}

static void transfer_input(Transfer *t, Asking *asking)
{
    transfer_signed(t, &asking->now_millis);
    asking->question->transfer(t, asking->input);
}

static void transfer_answers(Transfer *t, int64_t *revision, ShardAnswer *answers, size_t count)
{
    transfer_up_to(t, revision, INT64_MAX);
    for (ShardAnswer *answer = answers; answer < answers + count && transfer_ok(t); answer++) {
        if (transfer_presence(t, answer->failure))
            transfer_error(t, transfer_object(t, &answer->failure, sizeof(Error)));
        else
            transfer_str(t, &answer->bytes);
    }
}

bool shards_answer(PeerRequest *request, const ShardQuestion *question, Error *err)
{
    Task *task = request->task;
    Grasp grasp;
    if (!grip_read(request, &grasp, err))
        return false;
    Asking asking = {question, arena_alloc(task->arena, question->input_size), .task = task,
                     .arena = task->arena, .shards = &grasp.shards};
    Transfer t = transfer_begin_reading(&request->in, task->arena, err);
    transfer_input(&t, &asking);
    if (!transfer_end(&t, SEARCH_MESSAGE) || !peer_check_read(&request->in, err))
        return false;
    answer_here(&asking);
    t = transfer_begin_writing(request->out, task->arena, err);
    transfer_answers(&t, &grasp.revision, asking.answers, grasp.shards.len);
    const Grip *grip = &grasp.shards.grip;
    if (!transfer_end(&t, SEARCH_MESSAGE) || !task_check(task, err))
        return false;
    return !grip->opens || grip->id.len == 0 ||
           (snapshot_cut(&grasp.pin->snapshot, &grip->slicing, grip->shares_views, task,
                         grasp.pin->arena, err) &&
            grasp_keep(request, &grasp, err));
}

static bool write_call(Asking *asking, Snapshot *part, PeerCall *call, Error *err)
{
    Buf body = {.budget = &asking->task->budget};
    part->grip.opens = true;
    int64_t revision = grip_write(part, asking->arena, &body);
    Transfer t = transfer_begin_writing(&body, asking->arena, err);
    transfer_input(&t, asking);
    bool ok = transfer_end(&t, SEARCH_MESSAGE);
    *call = (PeerCall){part->items[0].node, asking->question->action, revision,
                       buf_move_to_arena(&body, asking->arena), .task = asking->task};
    return ok;
}

/* The failure of a peer is that of each of its shards. */
static ShardAnswer *read_reply(const PeerCall *call, size_t count, Arena *arena, int64_t *revision,
                               Error *err)
{
    ShardAnswer *answers = arena_array(arena, ShardAnswer, count);
    for (size_t i = 0; call->error && i < count; i++)
        answers[i].failure = call->error;
    if (call->error)
        return answers;
    WireReader in = wire_reader(call->reply);
    Transfer t = transfer_begin_reading(&in, arena, err);
    transfer_answers(&t, revision, answers, count);
    return transfer_end(&t, SEARCH_MESSAGE) ? answers : NULL;
}

bool shards_ask_once(Node *node, Snapshot *snapshot, const ShardQuestion *question, void *input,
                     Task *task, Arena *arena, ShardAnswer *answers, bool *retreated, Error *err)
{
    Snapshot open = {.grip = snapshot->grip}, none = {0};
    VEC_FOR_EACH(shard, snapshot)
        if (!answers[shard->position].bytes.ptr && !answers[shard->position].failure)
            vec_push(arena, &open, *shard);
    Snapshots parts = snapshot_split(&open, arena);
    size_t first_peer = parts.len && parts.items[0].items[0].node.len == 0;
    Asking asking = {question, input, clock_epoch_millis(),
                     task,     arena, .shards = first_peer ? parts.items : &none};
    PeerCall *calls = arena_array(arena, PeerCall, parts.len);
    for (size_t i = first_peer; i < parts.len; i++)
        if (!write_call(&asking, &parts.items[i], &calls[i], err))
            return false;
    if (parts.len > first_peer)
        peer_call_all(node, calls + first_peer, parts.len - first_peer, arena, answer_here,
                      &asking);
    else
        answer_here(&asking);
    *retreated = false;
    for (size_t i = 0; i < parts.len; i++) {
        const Snapshot *part = &parts.items[i];
        const Error *failure = calls[i].error;
        if (failure && !failure_is_of_copy(failure) &&
            !overload_can_be_avoided(snapshot, part, failure)) {
            *err = *failure;
            return false;
        }
        int64_t revision = 0;
        const ShardAnswer *got = i < first_peer
                                     ? asking.answers
                                     : read_reply(&calls[i], part->len, arena, &revision, err);
        if (!got)
            return false;
        for (const ShardSnapshot *shard = part->items; shard < part->items + part->len;
             shard++, got++) {
            bool retreats = got->failure && !shard->failure && snapshot->placement &&
                            (failure || failure_is_of_copy(got->failure));
            if (retreats)
                snapshot_retreat(snapshot, shard->position, got->failure, revision, arena);
            else
                answers[shard->position] = *got;
            *retreated |= retreats;
        }
    }
    return task_check(task, err);
}

ShardAnswer *shards_ask(Node *node, Snapshot *snapshot, const ShardQuestion *question, void *input,
                        Task *task, Arena *arena, Error *err)
{
    ShardAnswer *answers = arena_array(arena, ShardAnswer, snapshot->len);
    for (bool again = true; again;)
        if (!shards_ask_once(node, snapshot, question, input, task, arena, answers, &again, err))
            return NULL;
    return answers;
}
