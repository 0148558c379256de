/* The reply is a varint mapping version, the index's metadata if that is newer than the caller's,
 * and a message with the saved shard. */
#include "node/backup/upload.h"
#include "base/cpu.h"
#include "base/hash.h"
#include "base/log.h"
#include "base/wait.h"
#include "http/s3/s3.h"
#include "node/backup/repository/files.h"
#include "node/backup/repository/records.h"
#include "node/copy/primary.h"
#include "shard/live_docs.h"
#include "shard/manifest.h"
#include "shard/replica/copies.h"

enum { FAILOVER_MILLIS = 30000, RETRY_MILLIS = 100 };
enum { ALWAYS_REREAD_BYTES = 4 << 20, REREAD_ONE_IN = 16 };

typedef struct Order {
    Repository repository;
    Str run;
    Upload upload;

    /* On the primary's node. */
    const View *view;
    Str manifest;
} Order;

static bool transfer_order(Transfer t, Order *order)
{
    transfer_repository(&t, &order->repository);
    transfer_id(&t, &order->run);
    transfer_shard_name(&t, &order->upload.shard);
    transfer_stored_files(&t, &order->upload.borrowed);
    transfer_up_to(&t, &order->upload.mapping_version, INT64_MAX);
    return transfer_end(&t, "a shard to save");
}

static bool transfer_reply(Transfer t, SavedShard *saved)
{
    transfer_saved_shard(&t, saved, true);
    return transfer_end(&t, "a saved shard");
}

static Str describe_view(const View *view, Manifest *manifest, Arena *arena)
{
    VEC_FOR_EACH(segment, view)
        vec_push(arena, &manifest->segments,
                 (ManifestSegment){(uint64_t)(segment - view->items) + 1,
                                   segment_file_id(segment_file(segment->segment)),
                                   segment->live_owner
                                       ? live_docs_bytes(segment->live_owner, segment->doc_count)
                                       : STR_NONE});
    Buf bytes = {0};
    manifest_encode(manifest, &bytes);
    return buf_move_to_arena(&bytes, arena);
}

/* The position is read after the view, so no document in it has a later number. */
static bool take_view(Order *order, Index *index, Arena *arena, Error *err)
{
    Arena *holder = arena_create(NULL);
    Manifest manifest = {0};
    int number = order->upload.shard.number;
    bool is_latest = index_latest_shard(index, number, holder, err) != NULL;
    arena_reset(holder);
    Shard *shard = is_latest ? index_shard(index, number, holder, err) : NULL;
    View *view = shard && shard_refresh(shard, err) ? shard_acquire_view(shard, err) : NULL;
    if (view)
        manifest.max_seq_no = shard_position(shard, &manifest.history);
    arena_free(holder);
    if (!view)
        return false;
    view_release_with(view, arena);
    order->view = view;
    order->manifest = describe_view(view, &manifest, arena);
    return true;
}

/* Else a file that rots in the repository would spoil every later snapshot, unnoticed. Each run
 * draws other large ones, so that it still costs a small part of a full copy. */
static bool is_due_for_reading(const Order *order, const StoredFile *stored)
{
    return stored->size <= ALWAYS_REREAD_BYTES ||
           hash_bytes(order->run.ptr, order->run.len, stored->id) % REREAD_ONE_IN == 0;
}

static bool save_file(void *context, size_t at, Arena *arena, Error *err)
{
    Order *order = context;
    StoredFile *stored = &order->upload.saved.files.items[at];
    const SegmentFile *segment = at ? segment_file(order->view->items[at - 1].segment) : NULL;
    Str content = segment ? (Str){(const char *)segment->data, segment->size} : order->manifest;
    stored->id = segment ? segment_file_id(segment) : hash_bytes(content.ptr, content.len, 0);
    VEC_FOR_EACH(known, &order->upload.borrowed) {
        if (known->id != stored->id || known->size != (int64_t)content.len)
            continue;
        if (!is_due_for_reading(order, known) ||
            stored_file_verify(&order->repository, known, &(Blobs){0}, err)) {
            *stored = *known;
            return true;
        }
        if (err->kind != ERR_CORRUPT)
            return false;
        log_warn("%s, so it is saved anew", err->reason);
    }
    return stored_file_write(&order->repository, order->run, content, segment, arena, stored, err);
}

/* A node whose mount is missing would otherwise fill a folder of its own. */
static bool check_shared(const Order *order, Error *err)
{
    const Repository *repository = &order->repository;
    bool exists;
    return record_exists(repository, (Record){RECORD_CLAIM, .run = order->run}, &exists, err) &&
           (exists || error_set(err, ERR_REPOSITORY,
                                "node [%.*s] does not find the snapshot in repository [%.*s], "
                                "which may not be mounted there",
                                STR_ARG(repository->node->name), STR_ARG(repository->name)));
}

static bool save_files(Order *order, PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    SavedShard *saved = &order->upload.saved;
    size_t count = order->view->len + 1;
    *saved = (SavedShard){SAVE_DONE, str_from(request->node->id),
                          .files = {arena_array(arena, StoredFile, count), count, count}};
    bool held = cpu_pause();
    bool ok = repository_connect(&order->repository, request->node, request->task, err) &&
              check_shared(order, err) && s3_side_by_side(count, save_file, order, arena, err);
    cpu_resume(held);
    VEC_FOR_EACH(file, &saved->files) {
        bool is_new = str_starts_with(file->blob, order->run);
        saved->total = (FileTally){saved->total.files + 1, saved->total.bytes + file->size};
        saved->added.files += is_new;
        saved->added.bytes += is_new ? file->size : 0;
    }
    return ok;
}

static bool on_upload(PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Order order = {0};
    if (!transfer_order(transfer_begin_reading(&request->in, arena, err), &order))
        return false;
    Index *index = shard_name_resolve(request->node, order.upload.shard, arena, err);
    if (!index || !take_view(&order, index, arena, err))
        return false;
    /* After the view, so that the mapping has every field that is in it. */
    const IndexMeta *meta = index_meta(index, arena);
    JsonWriter text = {0};
    if (meta->mapping_version > order.upload.mapping_version)
        index_meta_encode(meta, &text);
    wire_put_varint(request->out, (uint64_t)meta->mapping_version);
    wire_put_str(request->out, buf_str(&text.buf));
    buf_free(&text.buf);
    return save_files(&order, request, err) &&
           transfer_reply(transfer_begin_writing(request->out, arena, err), &order.upload.saved);
}

const PeerAction backup_upload_action = {"backup/upload", on_upload, 0};

static bool read_reply(Str reply, Upload *upload, Arena *arena, Error *err)
{
    WireReader in = wire_reader(reply);
    upload->mapping_version = (int64_t)wire_get_varint(&in);
    upload->meta = arena_copy_str(arena, wire_get_str(&in));
    return transfer_reply(transfer_begin_reading(&in, arena, err), &upload->saved);
}

static bool try_upload(Run *run, Upload *upload, int64_t until_millis, Arena *arena, Error *err)
{
    Arena *scratch = arena_create_child(arena), *holder = arena_create_child(scratch);
    Index *index = shard_name_resolve(run->node, upload->shard, scratch, err);
    PrimaryWait wait = {.until_millis = until_millis, .task = &run->task};
    PrimaryPlace place = {0};
    bool ok = index && index_locate_primary(index, upload->shard.number, wait, holder, &place, err);
    PeerCall call = {arena_copy_str(scratch, place.node), &backup_upload_action, place.revision,
                     .task = &run->task};
    arena_free(holder);
    Order order = {run->repository, str_from(run->id), .upload = *upload};
    Buf body = {0};
    ok = ok && transfer_order(transfer_begin_writing(&body, scratch, err), &order);
    call.body = buf_move_to_arena(&body, scratch);
    ok = ok && peer_call(run->node, &call, scratch, err) &&
         read_reply(call.reply, upload, arena, err);
    arena_free(scratch);
    return ok;
}

static bool may_pass(const Error *err)
{
    return err->kind == ERR_NOT_PRIMARY || err->kind == ERR_NODE_LOST ||
           err->kind == ERR_NODE_UNREACHABLE || err->kind == ERR_REJECTED;
}

bool upload_shard(Run *run, Upload *upload, Arena *arena, Error *err)
{
    Cluster *cluster = run->node->cluster;
    if (try_upload(run, upload, upload->awaits_primary ? clock_millis() + FAILOVER_MILLIS : 0,
                   arena, err))
        return true;
    int64_t until_millis = clock_millis() + FAILOVER_MILLIS;
    while (may_pass(err) && clock_millis() < until_millis && task_check(&run->task, err)) {
        cluster_await_revision(cluster, cluster_revision(cluster) + 1, RETRY_MILLIS);
        if (try_upload(run, upload, until_millis, arena, err))
            return true;
    }
    return false;
}
