/* A primary's side of the calls in messages.h. */
#include "base/clock.h"
#include "base/log.h"
#include "node/copy/messages.h"
#include "node/copy/primary_state.h"
#include "shard/replica/files.h"

enum { RUN_BYTES = 2 << 20, PIECE_BYTES = 1 << 20, THROTTLE_POLL_MILLIS = 200 };

static Buf begin_message(const Follower *follower)
{
    const LocalCopy *copy = follower->primary->copy;
    Buf body = {.budget = &follower->primary->node->memory.indexing};
    wire_put_copy_address(&body, &(CopyAddress){copy->index->name, copy->index->uuid,
                                                (uint64_t)copy->number, str_from(follower->id),
                                                follower->primary->term, follower->link});
    return body;
}

/* Frees `body`. The copy must know the route, and every field of the operations. */
static bool send_message(Follower *follower, const PeerAction *action, Buf *body, Arena *arena,
                         WireReader *reply, Error *err)
{
    Primary *primary = follower->primary;
    PeerCall call = {.node = str_from(follower->node),
                     .action = action,
                     .revision = MAX(follower->route_revision,
                                     index_meta(primary->copy->index, arena)->revision),
                     .body = buf_str(body),
                     .task = &primary->task};
    bool ok = peer_call(primary->node, &call, arena, err);
    buf_free(body);
    if (ok && reply)
        *reply = wire_reader(call.reply);
    return ok;
}

/* All of a node's recoveries share one rate. */
static void throttle(Primary *primary, size_t bytes)
{
    Node *node = primary->node;
    int64_t rate = node_setting_int(node, &setting_recovery_rate), now = clock_nanos();
    int64_t cost = rate > 0 ? (int64_t)((double)bytes * 1e9 / (double)rate) : 0;
    int64_t seen = node->recovery_paid_nanos, start;
    do
        start = rate > 0 ? MAX(seen, now) : now;
    while (!atomic_compare_exchange_weak(&node->recovery_paid_nanos, &seen, start + cost));
    pthread_mutex_lock(&primary->lock);
    while (!primary->ended && clock_nanos() < start) {
        if (node_setting_int(node, &setting_recovery_rate) != rate) {
            node->recovery_paid_nanos = 0;
            break;
        }
        timed_condition_wait(
            &primary->wanted, &primary->lock,
            MIN(start / NANOS_PER_MILLI + 1, clock_millis() + THROTTLE_POLL_MILLIS));
    }
    pthread_mutex_unlock(&primary->lock);
}

static bool check_wanted(Follower *follower, Error *err)
{
    pthread_mutex_lock(&follower->primary->lock);
    bool wanted = !follower->retired && !follower->primary->ended;
    pthread_mutex_unlock(&follower->primary->lock);
    return wanted || error_set(err, ERR_CANCELLED, "the copy is no longer wanted");
}

bool follower_ship(Follower *follower, unsigned flags, Error *err)
{
    Primary *primary = follower->primary;
    pthread_mutex_lock(&primary->lock);
    Checkpoints told = primary_public_checkpoints(primary);
    uint64_t confirmations = primary->confirmations;
    pthread_mutex_unlock(&primary->lock);

    Buf body = begin_message(follower);
    wire_put_varint(&body, flags);
    wire_put_signed(&body, told.global);
    wire_put_signed(&body, told.wanted);
    Arena *scratch = arena_create(NULL);
    bool ok =
        check_wanted(follower, err) && log_reader_read(follower->reader, RUN_BYTES, &body, err);
    if (ok && flags & SHIP_THROTTLED)
        throttle(primary, body.len);
    ok = ok && send_message(follower, &copy_ship_action, &body, scratch, NULL, err);
    buf_free(&body);
    arena_free(scratch);
    if (!ok)
        return false;

    pthread_mutex_lock(&primary->lock);
    follower->synced = log_reader_position(follower->reader);
    follower->lacks_from = follower->synced + 1;
    follower->confirmations = confirmations;
    follower->told = told;
    primary_advance(primary);
    pthread_mutex_unlock(&primary->lock);
    return true;
}

static bool greet(Follower *follower, Arena *scratch, int64_t *position, Error *err)
{
    Primary *primary = follower->primary;
    History history;
    int64_t own_position = shard_position(primary->shard, &history);
    history_extend(&history, primary->term, own_position + 1);
    Buf body = begin_message(follower);
    history_encode(&history, &body);
    WireReader reply;
    if (!send_message(follower, &copy_greet_action, &body, scratch, &reply, err))
        return false;
    follower->link = wire_get_u64(&reply);
    *position = wire_get_signed(&reply);
    reply.failed |= *position < NO_AGREEMENT || *position > shard_position(primary->shard, NULL);
    return peer_check_read(&reply, err);
}

static bool send_segment(Follower *follower, uint64_t id, const File *file, Error *err)
{
    uint64_t size;
    bool ok = file_size(file, &size, err);
    for (uint64_t offset = 0; ok && offset < size; offset += PIECE_BYTES) {
        size_t len = MIN(size - offset, (uint64_t)PIECE_BYTES);
        throttle(follower->primary, len);
        Buf body = begin_message(follower);
        wire_put_u64(&body, id);
        wire_put_varint(&body, offset);
        ok = check_wanted(follower, err) &&
             file_read_at(file, offset, buf_reserve(&body, len), len, err);
        body.len += len;
        Arena *scratch = arena_create(NULL);
        ok = ok && send_message(follower, &copy_install_piece_action, &body, scratch, NULL, err);
        arena_free(scratch);
        buf_free(&body);
    }
    return ok;
}

static bool send_files(Follower *follower, Arena *scratch, int64_t *position, Error *err)
{
    Primary *primary = follower->primary;
    ShardFiles files;
    if (!follower_expel(follower, NULL, err) ||
        !shard_hold_files(primary->shard, scratch, &files, err))
        return false;
    /* A copy that still took itself to be in sync would try to open the half-filled folder. */
    follower->route_revision =
        index_route(primary->copy->index, primary->copy->number, scratch)->revision;
    Buf manifest = {0}, body = begin_message(follower);
    manifest_encode(&files.manifest, &manifest);
    wire_put_str(&body, buf_move_to_arena(&manifest, scratch));
    for (size_t i = 0; i < files.manifest.segments.len; i++) {
        uint64_t size = 0;
        Error ignored; /* It only shows progress; sending the file meets the same failure. */
        file_size(&files.segments[i], &size, &ignored);
        wire_put_varint(&body, size);
    }
    WireReader reply;
    if (!send_message(follower, &copy_install_begin_action, &body, scratch, &reply, err))
        return false;
    Str lacking = wire_get_bytes(&reply, files.manifest.segments.len);
    if (!peer_check_read(&reply, err))
        return false;
    log_info("[%.*s][%d] sends its files to node [%s]", STR_ARG(primary->copy->index->name),
             primary->copy->number, follower->node);
    for (size_t i = 0; i < lacking.len; i++)
        if (lacking.ptr[i] &&
            !send_segment(follower, files.manifest.segments.items[i].id, &files.segments[i], err))
            return false;
    *position = files.manifest.max_seq_no;
    body = begin_message(follower);
    return send_message(follower, &copy_install_end_action, &body, scratch, NULL, err);
}

static void hold_log(Follower *follower, int64_t position, bool is_connected)
{
    Primary *primary = follower->primary;
    pthread_mutex_lock(&primary->lock);
    follower->holds_log = true;
    follower->lacks_from = MAX(position + 1, 0);
    follower->synced = MAX(position, -1);
    follower->connected = is_connected;
    primary_advance(primary);
    pthread_mutex_unlock(&primary->lock);
}

static bool resume_log(Follower *follower, Arena *scratch, Error *err)
{
    Shard *shard = follower->primary->shard;
    int64_t position;
    if (!greet(follower, scratch, &position, err))
        return false;
    hold_log(follower, position, false);
    /* An empty copy is filled sooner from segments than by indexing it all again. */
    if (position >= 0 || (position == -1 && shard_flushed_position(shard) < 0))
        follower->reader = log_reader_open(shard, position + 1, err);
    if (!follower->reader && !(send_files(follower, scratch, &position, err) &&
                               (follower->reader = log_reader_open(shard, position + 1, err))))
        return false;
    hold_log(follower, position, true);
    return true;
}

bool follower_connect(Follower *follower, Error *err)
{
    const LocalCopy *copy = follower->primary->copy;
    Arena *scratch = arena_create(NULL);
    log_reader_close(follower->reader);
    follower->reader = NULL;
    follower->route_revision = index_route(copy->index, copy->number, scratch)->revision;
    bool ok = resume_log(follower, scratch, err);
    arena_free(scratch);
    return ok;
}
