/* `trawl check`: verifies the data folder of a stopped node, and opens nothing for writing. */
#include "base/cpu.h"
#include "base/file.h"
#include "base/random.h"
#include "cli/check/audit.h"
#include "cli/command.h"
#include "cluster/edit.h"
#include "cluster/news.h"
#include "cluster/store/etcd/mirror.h"
#include "security/seal.h"
#include "shard/manifest.h"
#include <inttypes.h>
#include <unistd.h>

#define REJOIN \
    "In a cluster whose other nodes hold every shard, empty this folder and start the node. "
#define FROM_SNAPSHOT "delete the index and restore it from a snapshot, or load it again."

typedef struct Inspection {
    Audit audit;
    Arena *arena;
    const char *data;
    Str node;            /* Its id; empty if that cannot be read. */
    ClusterState *state; /* NULL likewise. */
    bool knows_every_index, in_cluster;
    Str true_node; /* The id under which the metadata has this folder's shards, if it differs. */
} Inspection;

static const char *path_in(const Inspection *work, const char *folder, const char *name)
{
    return arena_format(work->arena, "%s/%s", folder, name).ptr;
}

/* What cannot be examined is taken to be there, so that reading it reports why. */
static bool is_there(const char *path)
{
    bool exists;
    Error ignored;
    return !file_exists(path, &exists, &ignored) || exists;
}

static Site own_site(Inspection *work, const char *name)
{
    return (Site){&work->audit, name,
                  REJOIN "Otherwise put back a copy of the whole folder, or restore a snapshot "
                         "into a new one."};
}

static void check_node_id(Inspection *work)
{
    const char *path = path_in(work, work->data, "node");
    Buf text = {0};
    Error err;
    if (file_read_whole(path, &text, &err) &&
        (text.len == UUID_LEN || error_set(&err, ERR_CORRUPT, "it has the wrong length")))
        work->node = arena_copy_str(work->arena, buf_str(&text));
    else
        audit_failure(own_site(work, "the node's id"), path, &err);
    buf_free(&text);
}

static void check_keys(Inspection *work)
{
    const char *folder = path_in(work, work->data, "security");
    Site site = {&work->audit, "the keys of stored secrets",
                 "Put back a copy of the file. Otherwise delete it, and enter the secrets again."};
    Error err;
    if (!key_ring_open(folder, STR_NONE, work->arena, &err))
        audit_failure(site, path_in(work, folder, "keys"), &err);
}

static void read_state(Inspection *work, const Journal *journal, Site site, const char *path)
{
    Error err;
    ClusterState *empty = cluster_state_edited(NULL, (IndexEdits){0});
    StoreNews news = {journal_entries(journal, work->arena), journal_revision(journal), true};
    work->state = cluster_state_after(empty, &news, &(StrMap){0}, &err);
    cluster_state_release(empty);
    if (!(work->knows_every_index = err.kind == ERR_NONE))
        audit_failure(site, path, &err);
    work->in_cluster = !journal_check_not_mirror(journal, path, &err);
}

static void check_metadata(Inspection *work)
{
    Site site = own_site(work, "the metadata");
    const char *path = path_in(work, work->data, "meta");
    WalCondition condition = {0};
    Error err;
    Journal *journal = journal_inspect(path, work->arena, &path, &condition, &err);
    if (!journal) {
        audit_failure(site, path, &err);
        return;
    }
    work->audit.bytes += condition.bytes;
    audit_log_ends(site, path, condition.torn_bytes, condition.has_bad_mark);
    /* A node makes this folder only once it has written its first metadata. */
    if (!condition.bytes && is_there(path_in(work, work->data, "indices")))
        audit_damage(site, path, "it holds no journal");
    else
        read_state(work, journal, site, path);
    journal_close(journal);
}

/* The copy that the folder says it is wins, since the node's id has no checksum. */
static const Copy *own_copy(Inspection *work, const ShardRoute *route, const char *folder)
{
    const Copy *copy = route_copy_on(route, work->node);
    if (copy)
        return copy;
    Arena *scratch = arena_create(NULL);
    Manifest manifest;
    Error ignored;
    if (manifest_read(folder, scratch, &manifest, &ignored))
        copy = route_copy(route, manifest.copy_id);
    arena_free(scratch);
    if (copy)
        work->true_node = copy->node;
    return copy;
}

static void check_copy(Inspection *work, size_t position, int number, const char *folder)
{
    const ShardRoute *route = cluster_state_route(work->state, position, number);
    const Copy *copy = own_copy(work, route, folder);
    Site site = {&work->audit,
                 arena_format(work->arena, "index [%.*s] shard %d",
                              STR_ARG(work->state->items[position]->name), number)
                     .ptr,
                 route_count_in_sync(route) > 1
                     ? "Another node has a copy in sync. Move this shard's folder away and start "
                       "the node, which then fetches that copy."
                     : "This is the only copy: " FROM_SNAPSHOT};
    if (copy && copy->in_sync)
        audit_shard(site, folder, copy->id);
    else if (is_there(folder))
        audit_note(site, folder, "not a copy in sync, so nothing relies on it; it was not read");
}

static StrList list(Inspection *work, const char *folder)
{
    StrList names = {0};
    Error err;
    if (is_there(folder) && !folder_list(folder, work->arena, &names, &err))
        audit_failure(own_site(work, "the folder"), folder, &err);
    return names;
}

static bool names_a_shard(Str name, int64_t count)
{
    int64_t number;
    return str_to_int64(name, &number) && number >= 0 && number < count;
}

static void check_index(Inspection *work, size_t position, const char *folder)
{
    const IndexMeta *meta = work->state->items[position];
    for (int number = 0; number < meta->shard_count; number++)
        check_copy(work, position, number, arena_format(work->arena, "%s/%d", folder, number).ptr);
    Site site = own_site(work, arena_format(work->arena, "index [%.*s]", STR_ARG(meta->name)).ptr);
    StrList names = list(work, folder);
    VEC_FOR_EACH(name, &names)
        if (!names_a_shard(*name, meta->shard_count))
            audit_note(site, path_in(work, folder, name->ptr), "a stray file, which nothing reads");
}

static void check_unnamed(Inspection *work, Str uuid, const char *folder)
{
    Site site = own_site(work, "no index");
    if ((work->state && cluster_state_has_tombstone(work->state, uuid)) ||
        (uuid.len == UUID_LEN && is_there(path_in(work, folder, "unfinished")))) {
        audit_note(site, folder, "of a deleted or unfinished index; the next start removes it");
        return;
    }
    if (work->knows_every_index || uuid.len != UUID_LEN) {
        audit_note(site, folder, "a stray, which the metadata does not name");
        return;
    }
    StrList names = list(work, folder);
    VEC_FOR_EACH(name, &names) {
        site.name =
            arena_format(work->arena, "the index of uuid [%s] shard %s", uuid.ptr, name->ptr).ptr;
        if (names_a_shard(*name, INT32_MAX))
            audit_shard(site, path_in(work, folder, name->ptr), STR_NONE);
    }
}

static void check_indices(Inspection *work)
{
    const char *root = path_in(work, work->data, "indices");
    StrMap known = {0};
    for (size_t i = 0; work->state && i < work->state->len; i++) {
        Str uuid = arena_copy_str(work->arena, work->state->items[i]->uuid);
        str_map_put(work->arena, &known, uuid, work);
        check_index(work, i, path_in(work, root, uuid.ptr));
    }
    StrList names = list(work, root);
    VEC_FOR_EACH(name, &names)
        if (!str_map_get(&known, *name))
            check_unnamed(work, *name, path_in(work, root, name->ptr));
    if (work->true_node.len && work->node.len) {
        Site site = {&work->audit, "the node's id",
                     arena_format(work->arena, "Write exactly %.*s into it, with no line break.",
                                  STR_ARG(work->true_node))
                         .ptr};
        audit_damage(site, path_in(work, work->data, "node"),
                     "it is not the id under which the metadata has this folder's shards");
    }
}

static bool check(const Arguments *arguments, Error *err)
{
    Inspection work = {.arena = arguments->arena, .data = arguments->operands.items[0]};
    File lock;
    if (!folder_lock(work.data, &lock, err))
        return false;
    if (!is_there(path_in(&work, work.data, "meta")) &&
        !is_there(path_in(&work, work.data, "node"))) {
        file_close(&lock);
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] is not a node's data folder", work.data);
    }
    cpu_start((unsigned)MAX(sysconf(_SC_NPROCESSORS_ONLN), 1));
    cpu_acquire();
    check_node_id(&work);
    check_keys(&work);
    check_metadata(&work);
    check_indices(&work);
    cpu_release();
    cpu_stop();
    if (work.state)
        cluster_state_release(work.state);
    file_close(&lock);

    const Audit *audit = &work.audit;
    command_print("Read %s. Shards: %zu; segments: %zu, with %" PRIu64 " live documents; "
                  "%.1f MB in all.",
                  work.in_cluster ? "a member of a cluster" : "a data folder", audit->shards,
                  audit->segments, audit->documents, (double)audit->bytes / 1e6);
    if (audit->damages)
        return error_set(err, ERR_CORRUPT, "found damage in %zu place%s", audit->damages,
                         audit->damages == 1 ? "" : "s");
    command_print("No damage found.");
    return true;
}

const Command check_command = {
    .name = "check",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Verify the data folder of a stopped node, and name any damage",
    .options = (const Option[]){{0}},
    .run = check,
};
