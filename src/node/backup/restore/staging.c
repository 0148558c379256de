#include "node/backup/restore/staging.h"
#include "base/clock.h"
#include "base/cpu.h"
#include "base/memory.h"
#include "http/s3/s3.h"
#include "node/backup/repository/files.h"
#include "node/backup/state.h"
#include "node/disk/room.h"
#include "node/index/files.h"
#include "shard/replica/files.h"

typedef struct Order {
    Repository repository;
    Str run;
    Staging staging;
    const char *path; /* On the node that is called. */
} Order;

static bool transfer_order(Transfer t, Order *order)
{
    transfer_repository(&t, &order->repository);
    transfer_id(&t, &order->run);
    transfer_id(&t, &order->staging.uuid);
    transfer_up_to(&t, &order->staging.number, INT32_MAX);
    transfer_stored_files(&t, &order->staging.files);
    return transfer_end(&t, "a shard to restore");
}

static bool send_order(Run *run, const PeerAction *action, Staging staging, Arena *scratch,
                       Error *err)
{
    Order order = {run->repository, str_from(run->id), .staging = staging};
    Buf body = {0};
    bool ok = transfer_order(transfer_begin_writing(&body, scratch, err), &order);
    PeerCall call = {staging.node, action, run->revision, buf_move_to_arena(&body, scratch),
                     .task = &run->task};
    return ok && peer_call(run->node, &call, scratch, err);
}

bool staging_fill(Run *run, const Staging *staging, Arena *scratch, Error *err)
{
    return send_order(run, &backup_fill_action, *staging, scratch, err);
}

bool staging_keep(Run *run, const Staging *staging, Arena *scratch, Error *err)
{
    return send_order(run, &backup_keep_action,
                      (Staging){staging->node, staging->uuid, .number = staging->number}, scratch,
                      err);
}

static bool append_block(void *bytes, uint64_t offset UNUSED, Str block, Error *err UNUSED)
{
    buf_append_str(bytes, block);
    return true;
}

static bool read_manifest(const Order *order, Arena *arena, Manifest *manifest, Error *err)
{
    const StoredFiles *files = &order->staging.files;
    Buf bytes = {.budget = arena_budget(arena)};
    bool ok = stored_file_read(&order->repository, files->items, append_block, &bytes, err);
    Str text = buf_move_to_arena(&bytes, arena);
    if (!ok || !manifest_decode(text, arena, manifest, err))
        return false;
    ok = manifest->segments.len + 1 == files->len;
    for (size_t i = 1; ok && i < files->len; i++)
        ok = manifest->segments.items[i - 1].id == files->items[i].id;
    return ok || error_set(err, ERR_CORRUPT, "the shard's manifest names other segments");
}

typedef struct Arrival {
    const char *folder;
    uint64_t id;
} Arrival;

static bool install_block(void *context, uint64_t offset, Str block, Error *err)
{
    const Arrival *arrival = context;
    return shard_install_piece(arrival->folder, arrival->id, offset, block, err);
}

/* Room is checked as it goes, since other shards arrive at the same time. */
static bool fetch_segment(void *context, size_t at, Arena *arena, Error *err)
{
    const Order *order = context;
    const StoredFile *file = &order->staging.files.items[at + 1];
    return disk_check_room(order->repository.node, file->size, arena, err) &&
           stored_file_read(&order->repository, file, install_block,
                            &(Arrival){order->path, file->id}, err);
}

/* A copy that is made before its route takes the index's id for its own. */
static bool fill(Order *order, PeerRequest *request, Error *err)
{
    Arena *arena = request->task->arena;
    Str uuid = order->staging.uuid;
    Manifest manifest;
    if (!index_begin_files(request->node, uuid, err))
        return false;
    if (order->staging.files.len == 0)
        return shard_create(order->path, uuid, err);
    return repository_connect(&order->repository, request->node, request->task, err) &&
           read_manifest(order, arena, &manifest, err) &&
           shard_install_begin(order->path, &manifest,
                               arena_array(arena, bool, order->staging.files.len), err) &&
           s3_side_by_side(manifest.segments.len, fetch_segment, order, arena, err) &&
           shard_install_end(order->path, &manifest, uuid, err);
}

static bool is_published(const ClusterState *state, Str uuid)
{
    for (size_t i = 0; i < state->len; i++)
        if (str_equals(state->items[i]->uuid, uuid))
            return true;
    return false;
}

static StagedShard *stage(Backups *backups, const Order *order)
{
    StagedShard *staged = memory_new(StagedShard);
    *staged = (StagedShard){.number = order->staging.number,
                            .is_filling = true,
                            .opening.start_millis = clock_epoch_millis()};
    memcpy(staged->run, order->run.ptr, UUID_LEN);
    memcpy(staged->uuid, order->staging.uuid.ptr, UUID_LEN);
    VEC_FOR_EACH(file, &order->staging.files) {
        staged->opening.files = ++staged->opening.copied_files;
        staged->opening.bytes = staged->opening.copied_bytes += file->size;
    }
    pthread_mutex_lock(&backups->lock);
    vec_push(NULL, &backups->staged, staged);
    pthread_mutex_unlock(&backups->lock);
    return staged;
}

static bool on_fill(PeerRequest *request, Error *err)
{
    Node *node = request->node;
    Arena *arena = request->task->arena;
    Order order = {0};
    if (!transfer_order(transfer_begin_reading(&request->in, arena, err), &order))
        return false;
    StagedShard *staged = stage(node->backups, &order);
    const ClusterState *state = cluster_state(node->cluster, arena);
    char *path = shard_folder(node, order.staging.uuid, order.staging.number);
    order.path = path;
    bool held = cpu_pause();
    bool ok = run_is_live(state, order.run) && !is_published(state, order.staging.uuid)
                  ? fill(&order, request, err)
                  : error_set(err, ERR_CANCELLED, "task cancelled");
    cpu_resume(held);
    free(path);
    pthread_mutex_lock(&node->backups->lock);
    staged->is_filling = false;
    pthread_mutex_unlock(&node->backups->lock);
    return ok;
}

const PeerAction backup_fill_action = {"backup/fill", on_fill, 0};

/* With the lock held. */
static StagedShard **find_filled(Backups *backups, Str uuid, int number)
{
    VEC_FOR_EACH(staged, &backups->staged)
        if ((*staged)->number == number && str_is(uuid, (*staged)->uuid) && !(*staged)->is_filling)
            return staged;
    return NULL;
}

static bool on_keep(PeerRequest *request, Error *err)
{
    Node *node = request->node;
    Order order = {0};
    if (!transfer_order(transfer_begin_reading(&request->in, request->task->arena, err), &order))
        return false;
    pthread_mutex_lock(&node->backups->lock);
    bool is_here = find_filled(node->backups, order.staging.uuid, order.staging.number) != NULL;
    pthread_mutex_unlock(&node->backups->lock);
    if (!is_here)
        return error_set(err, ERR_NODE_LOST, "node [%.*s] has restarted", STR_ARG(node->name));
    return index_keep_files(node, order.staging.uuid, err);
}

const PeerAction backup_keep_action = {"backup/keep", on_keep, PEER_NO_SLOT};

static void forget(Backups *backups, StagedShard **staged)
{
    free(*staged);
    *staged = backups->staged.items[--backups->staged.len];
}

void staging_note_opened(Node *node, Str uuid, int number, ShardOpening *opening)
{
    Backups *backups = node->backups;
    pthread_mutex_lock(&backups->lock);
    StagedShard **staged = find_filled(backups, uuid, number);
    if (staged) {
        (*staged)->opening.stop_millis = opening->stop_millis;
        *opening = (*staged)->opening;
        forget(backups, staged);
    }
    pthread_mutex_unlock(&backups->lock);
}

/* A run publishes only while it has its entry, so a state that has neither is the last word. The
 * state is read under the lock: it is then no older than the entry of any staged shard's run. */
bool staging_tidy(Node *node)
{
    Backups *backups = node->backups;
    Arena *scratch = arena_create(NULL);
    StrMap doomed = {0};
    bool is_tidy = true;
    pthread_mutex_lock(&backups->lock);
    const ClusterState *state = cluster_state(node->cluster, scratch);
    for (size_t i = backups->staged.len; i-- > 0;) {
        const StagedShard *staged = backups->staged.items[i];
        Str uuid = str_from(staged->uuid);
        if (definitions_find(state->definitions[DEFINITION_SNAPSHOT_RUN], str_from(staged->run)) ||
            is_published(state, uuid))
            continue;
        is_tidy &= !staged->is_filling;
        if (staged->is_filling)
            continue;
        str_map_put(scratch, &doomed, arena_copy_str(scratch, uuid), node);
        forget(backups, &backups->staged.items[i]);
    }
    pthread_mutex_unlock(&backups->lock);
    VEC_FOR_EACH(entry, &doomed)
        index_remove_files(node, entry->key);
    arena_free(scratch);
    return is_tidy;
}
