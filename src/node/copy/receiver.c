/* A replica's side of the calls in messages.h. */
#include "base/clock.h"
#include "base/cpu.h"
#include "base/log.h"
#include "base/memory.h"
#include "node/copy/messages.h"
#include "node/copy/primary_state.h"
#include "node/copy/reconcile.h"
#include "node/disk/room.h"
#include "shard/replica/files.h"
#include "shard/write.h"
#include <inttypes.h>
#include <stdio.h>

typedef struct Visit {
    PeerRequest *request;
    Arena *arena;
    LocalCopy *copy;
    const char *path;
    bool in_sync;
} Visit;

static bool refuse(const LocalCopy *copy, ErrorKind kind, const char *why, Error *err)
{
    return error_set(err, kind, "the copy of [%.*s][%d] on node [%.*s] %s",
                     STR_ARG(copy->index->name), copy->number, STR_ARG(copy->index->node->name),
                     why);
}

static bool admit(Visit *visit, const CopyAddress *address, bool greets, Error *err)
{
    LocalCopy *copy = visit->copy;
    if (greets)
        copy_reconcile(copy);
    const ShardRoute *route = index_route(copy->index, copy->number, visit->arena);
    const Copy *own = route_copy(route, address->copy_id);
    if (route->term > address->term)
        return refuse(copy, ERR_NOT_PRIMARY, "knows of a later term", err);
    if (route->term < address->term || !own || !str_is(own->id, copy->id) || copy->primary ||
        str_equals(route->primary, own->id) || copy->index->node->stopping)
        return refuse(copy, ERR_SHARD_UNAVAILABLE, "is not a replica", err);
    if (!greets && (!copy->link || address->link != copy->link))
        return refuse(copy, ERR_SHARD_UNAVAILABLE, "must be greeted again", err);
    visit->in_sync = own->in_sync;
    return true;
}

/* Runs `serve` with the copy's turn, and without a CPU slot. */
static bool receive(PeerRequest *request, bool greets, bool (*serve)(Visit *, Error *), Error *err)
{
    Visit visit = {.request = request, .arena = request->task->arena};
    CopyAddress address = wire_get_copy_address(&request->in);
    if (request->in.failed)
        return peer_check_read(&request->in, err);
    Index *index =
        index_list_hold_exactly(request->node, address.index, address.uuid, visit.arena, err);
    if (!index || address.number >= (uint64_t)index->shard_count)
        return error_set(err, ERR_SHARD_UNAVAILABLE, "there is no shard [%.*s][%" PRIu64 "]",
                         STR_ARG(address.index), address.number);
    visit.copy = &index->copies[address.number];
    char *path = copy_folder(visit.copy);
    visit.path = path;
    bool held = cpu_pause();
    copy_take_turn(visit.copy);
    bool ok = admit(&visit, &address, greets, err) && serve(&visit, err);
    copy_end_turn(visit.copy);
    cpu_resume(held);
    free(path);
    return ok;
}

static void note_progress(LocalCopy *copy, ShardOpening more)
{
    pthread_mutex_lock(&copy->index->lock);
    ShardOpening *opening = &copy->opening;
    if (!opening->stop_millis) {
        opening->files += more.files;
        opening->reused_files += more.reused_files;
        opening->copied_files += more.copied_files;
        opening->bytes += more.bytes;
        opening->reused_bytes += more.reused_bytes;
        opening->copied_bytes += more.copied_bytes;
        opening->operations += more.operations;
        opening->stop_millis = more.stop_millis;
    }
    pthread_mutex_unlock(&copy->index->lock);
}

static void note_greeting(const Visit *visit)
{
    LocalCopy *copy = visit->copy;
    pthread_mutex_lock(&copy->index->lock);
    if (!visit->in_sync && (copy->opening.stop_millis || !copy->opening.source[0])) {
        copy->opening = (ShardOpening){.start_millis = clock_epoch_millis()};
        snprintf(copy->opening.source, sizeof copy->opening.source, "%.*s",
                 STR_ARG(visit->request->sender));
    }
    pthread_mutex_unlock(&copy->index->lock);
}

/* Whatever files are here may save work, whichever copy they were. */
static bool open_for_recovery(const Visit *visit)
{
    LocalCopy *copy = visit->copy;
    Str id = str_from(copy->id);
    Error cause;
    bool exists;
    if (copy->distrusted || visit->in_sync || !file_exists(visit->path, &exists, &cause))
        return false;
    return exists ? shard_rename_copy(visit->path, id, &cause) && copy_open(copy, id, &cause)
                  : copy_create(copy, id, &cause);
}

static int64_t roll_back(const Visit *visit, int64_t agreed, int64_t position)
{
    LocalCopy *copy = visit->copy;
    if (agreed == NO_AGREEMENT || shard_flushed_position(copy->shard) > agreed)
        return NO_AGREEMENT;
    log_info("[%.*s][%d] undoes %" PRId64 " writes that were never acknowledged",
             STR_ARG(copy->index->name), copy->number, position - agreed);
    copy_close(copy, false);
    Error cause;
    return shard_rewind(visit->path, agreed, &cause) && copy_open(copy, str_from(copy->id), &cause)
               ? agreed
               : NO_AGREEMENT;
}

static bool serve_greeting(Visit *visit, Error *err)
{
    LocalCopy *copy = visit->copy;
    History primary, own;
    history_decode(&visit->request->in, &primary);
    if (!peer_check_read(&visit->request->in, err))
        return false;
    if (copy->failure) {
        *err = *copy->failure;
        return false;
    }
    copy_forget_install(copy);
    note_greeting(visit);
    int64_t agreed = NO_AGREEMENT;
    if (copy->shard || open_for_recovery(visit)) {
        int64_t position = shard_position(copy->shard, &own);
        agreed = history_agreement(&own, position, &primary);
        if (agreed != position)
            agreed = roll_back(visit, agreed, position);
        else if (!shard_sync(copy->shard, err))
            return false;
    }
    random_bytes(&copy->link, sizeof copy->link);
    copy->link |= 1;
    wire_put_u64(visit->request->out, copy->link);
    wire_put_signed(visit->request->out, agreed);
    return true;
}

static Str rest_of(WireReader *in)
{
    return wire_get_bytes(in, (size_t)(in->end - in->at));
}

static bool serve_shipment(Visit *visit, Error *err)
{
    LocalCopy *copy = visit->copy;
    WireReader *in = &visit->request->in;
    bool is_last = wire_get_varint(in) & SHIP_LAST_OF_RECOVERY;
    Checkpoints checkpoints = {.global = wire_get_signed(in), .needed = INT64_MAX};
    checkpoints.wanted = wire_get_signed(in);
    Str run = rest_of(in);
    if (!peer_check_read(in, err))
        return false;
    Shard *shard = copy->shard;
    if (!shard)
        return refuse(copy, ERR_SHARD_UNAVAILABLE, "is not open", err);
    int64_t before = shard_position(shard, NULL);
    NodeMemory *memory = &copy->index->node->memory;
    pressure_count(&memory->pressure, PRESSURE_REPLICA, run.len, visit->arena);
    budget_charge(&memory->indexing, run.len);
    cpu_acquire();
    bool ok = shard_follow(shard, index_meta(copy->index, visit->arena)->mapping, run, err) &&
              (!is_last || shard_refresh(shard, err));
    cpu_release();
    budget_release(&memory->indexing, run.len);
    if (!ok || !shard_sync(shard, err))
        return false;
    shard_set_checkpoints(shard, checkpoints);
    note_progress(copy, (ShardOpening){.operations = shard_position(shard, NULL) - before,
                                       .stop_millis = is_last ? clock_epoch_millis() : 0});
    return true;
}

/* The leader knows no sizes, and would only move a copy that is too large away again. */
static bool check_room(const Visit *visit, int64_t bytes, Error *err)
{
    return disk_check_room(visit->request->node, bytes, visit->arena, err) ||
           (err->kind == ERR_DISK_FULL &&
            refuse(visit->copy, ERR_DISK_FULL, "would take the disk past its high watermark", err));
}

static bool serve_install_begin(Visit *visit, Error *err)
{
    LocalCopy *copy = visit->copy;
    Str encoded = wire_get_str(&visit->request->in);
    WireReader sizes = wire_reader(rest_of(&visit->request->in));
    if (!peer_check_read(&visit->request->in, err))
        return false;
    if (visit->in_sync)
        return refuse(copy, ERR_SHARD_UNAVAILABLE, "is in sync, so its files must stay", err);
    copy_forget_install(copy);
    Arena *arena = copy->install_arena = arena_create(NULL);
    Manifest *manifest = arena_new(arena, Manifest);
    if (!manifest_decode(arena_copy_str(arena, encoded), arena, manifest, err))
        return false;
    uint64_t link = copy->link;
    copy_close(copy, false);
    copy->link = link;
    size_t count = manifest->segments.len;
    bool *lacking = arena_array(visit->arena, bool, count);
    if (!shard_install_begin(visit->path, manifest, lacking, err))
        return false;
    ShardOpening progress = {.files = (int64_t)count};
    for (size_t i = 0; i < count; i++) {
        buf_append_char(visit->request->out, lacking[i]);
        uint64_t size = wire_get_varint(&sizes);
        int64_t bytes = (int64_t)MIN(size, INT64_MAX / count);
        progress.bytes += bytes;
        progress.reused_bytes += lacking[i] ? 0 : bytes;
        progress.reused_files += !lacking[i];
    }
    if (!check_room(visit, progress.bytes - progress.reused_bytes, err))
        return false;
    copy->install = manifest;
    note_progress(copy, progress);
    return true;
}

static bool check_installing(const Visit *visit, Error *err)
{
    return peer_check_read(&visit->request->in, err) &&
           (visit->copy->install ||
            refuse(visit->copy, ERR_SHARD_UNAVAILABLE, "expects no files", err));
}

static bool serve_install_piece(Visit *visit, Error *err)
{
    WireReader *in = &visit->request->in;
    uint64_t id = wire_get_u64(in), offset = wire_get_varint(in);
    Str bytes = rest_of(in);
    /* Other copies and writes may have taken the room that there was at the start. */
    if (!check_installing(visit, err) || !check_room(visit, (int64_t)bytes.len, err) ||
        !shard_install_piece(visit->path, id, offset, bytes, err))
        return false;
    note_progress(visit->copy,
                  (ShardOpening){.copied_files = offset == 0, .copied_bytes = (int64_t)bytes.len});
    return true;
}

static bool serve_install_end(Visit *visit, Error *err)
{
    LocalCopy *copy = visit->copy;
    bool ok = check_installing(visit, err) &&
              shard_install_end(visit->path, copy->install, str_from(copy->id), err) &&
              copy_open(copy, str_from(copy->id), err);
    copy_forget_install(copy);
    copy->distrusted &= !ok;
    return ok;
}

static bool on_greeting(PeerRequest *request, Error *err)
{
    return receive(request, true, serve_greeting, err);
}

static bool on_shipment(PeerRequest *request, Error *err)
{
    return receive(request, false, serve_shipment, err);
}

static bool on_install_begin(PeerRequest *request, Error *err)
{
    return receive(request, false, serve_install_begin, err);
}

static bool on_install_piece(PeerRequest *request, Error *err)
{
    return receive(request, false, serve_install_piece, err);
}

static bool on_install_end(PeerRequest *request, Error *err)
{
    return receive(request, false, serve_install_end, err);
}

const PeerAction copy_greet_action = {"copy/greet", on_greeting, PEER_RESERVED};
const PeerAction copy_ship_action = {"copy/ship", on_shipment, PEER_RESERVED};
const PeerAction copy_install_begin_action = {"copy/install_begin", on_install_begin,
                                              PEER_RESERVED};
const PeerAction copy_install_piece_action = {"copy/install_piece", on_install_piece,
                                              PEER_RESERVED};
const PeerAction copy_install_end_action = {"copy/install_end", on_install_end, PEER_RESERVED};
