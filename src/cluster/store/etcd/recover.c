#include "cluster/store/etcd/recover.h"
#include "base/wait.h"
#include "cluster/keys.h"
#include "cluster/shard_route.h"
#include "cluster/store/etcd/contents.h"
#include "cluster/store/etcd/etcd_store.h"
#include "cluster/store/etcd/mirror.h"
#include <unistd.h>

enum {
    /* For each generation. A disk may hold terms that no surviving mirror has heard of. */
    TERM_LEAP = 1000000,
    RETRY_PAUSE_MICROS = 100000,
    TRY_LEAST_MILLIS = 1000,
};

static void close_mirror(void *mirror)
{
    mirror_close(mirror);
}

static Mirror *open_member(const char *folder, Arena *arena, Error *err)
{
    Mirror *mirror = mirror_open(folder, err);
    if (!mirror)
        return NULL;
    arena_defer(arena, close_mirror, mirror);
    if (mirror_position(mirror) && mirror_cluster_id(mirror).ptr)
        return mirror;
    error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] has never been part of a cluster", folder);
    return NULL;
}

static Mirror *choose_newest(StrList folders, Arena *arena, Error *err)
{
    Mirror **mirrors = arena_array(arena, Mirror *, folders.len), *newest = NULL;
    for (size_t i = 0; i < folders.len; i++) {
        if (!(mirrors[i] = open_member(folders.items[i].ptr, arena, err)))
            return NULL;
        if (!newest || position_supersedes(mirror_position(mirrors[i]), mirror_position(newest)))
            newest = mirrors[i];
    }
    for (size_t i = 0; i < folders.len; i++) {
        const char *trouble = NULL;
        if (!str_equals(mirror_cluster_id(mirrors[i]), mirror_cluster_id(newest)))
            trouble = "belong to different clusters";
        else if (!position_supersedes(mirror_position(newest), mirror_position(mirrors[i])))
            trouble = "each hold changes that the other lacks, since one ran on a restored etcd";
        if (trouble) {
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] and [%s] %s: leave one of them out",
                      mirror_folder(newest), mirror_folder(mirrors[i]), trouble);
            return NULL;
        }
    }
    return newest;
}

/* No node leads until it is given a new term. The copies in sync stay as they are: a mirror has
 * each change to them before any write depends on it. */
static bool renew_route(StoreEntry *entry, int64_t generations, Arena *arena, Error *err)
{
    ShardRoute *route = route_decode(entry->value, entry->revision, err);
    if (!route)
        return false;
    ShardRoute *draft = route_draft(route, arena);
    draft->term += generations * TERM_LEAP;
    draft->session = draft->successor = STR_NONE;
    entry->value = route_encode(draft, arena);
    route_release(route);
    return true;
}

static bool rebuild(EtcdLink *link, const Mirror *mirror, const Contents *old, Arena *arena,
                    Error *err)
{
    const Position *source = mirror_position(mirror);
    Refill refill = {.entries = mirror_entries(mirror, arena)};
    random_uuid(refill.epoch.id);
    refill.epoch.generation = MAX(source->epoch.generation, old->position.epoch.generation) + 1;
    /* A node that has followed what is replaced here may join as well. */
    vec_push(arena, &refill.origin, *source);
    if (old->state != EPOCH_ABSENT)
        vec_push(arena, &refill.origin, old->position);
    VEC_FOR_EACH(position, &old->origin)
        vec_push(arena, &refill.origin, *position);
    VEC_FOR_EACH(entry, &refill.entries)
        if (str_starts_with(entry->key, STR(SHARD_KEY_PREFIX)) &&
            !renew_route(entry, refill.epoch.generation - source->epoch.generation, arena, err))
            return false;
    return contents_replace(link, old, &refill, err);
}

/* What a rebuild from `mirror` would discard; NULL for nothing. */
static const char *describe_loss(const Contents *found, const Mirror *mirror)
{
    const Position *ours = mirror_position(mirror);
    if (found->state == EPOCH_ABSENT)
        return NULL;
    if (found->state != EPOCH_FILLING &&
        !str_equals(contents_cluster_id(found), mirror_cluster_id(mirror)))
        return "another cluster";
    if (position_follows(ours, &found->position))
        return NULL;
    bool is_unused = found->position.receipts.len == 0;
    if (is_unused && found->origin.len && position_supersedes(ours, found->origin.items))
        return NULL;
    if (found->state == EPOCH_FILLING)
        return "an unfinished upload from another folder, which should be run again there";
    if (found->position.epoch.generation < ours->epoch.generation && found->state == EPOCH_REWOUND)
        return NULL;
    return "changes that these folders lack (is there a newer folder on another machine?)";
}

/* ERR_VERSION_CONFLICT and ERR_NO_LEADER are worth another try. */
static bool try_recovery(const Recovery *recovery, EtcdLink *link, const Mirror *mirror,
                         int64_t deadline, Arena *arena, bool *has_rebuilt, Error *err)
{
    Contents found;
    if (!contents_read(link, (EtcdCall){.deadline = deadline}, true, arena, &found, err))
        return false;
    *has_rebuilt = found.state != EPOCH_OPEN ||
                   !str_equals(contents_cluster_id(&found), mirror_cluster_id(mirror)) ||
                   !contents_admit(&found, mirror_position(mirror));
    if (!*has_rebuilt)
        return true;
    const char *loss = recovery->may_discard ? NULL : describe_loss(&found, mirror);
    if (loss)
        return error_set(err, found.state == EPOCH_FILLING ? ERR_NO_LEADER : ERR_ILLEGAL_ARGUMENT,
                         "under [%s], etcd holds %s. To discard that, add --force",
                         link->prefix.ptr, loss);
    /* Those of a backup, or of a node that was killed, soon expire. */
    VEC_FOR_EACH(record, &found.keys)
        if (record->is_leased)
            return error_set(err, ERR_NO_LEADER,
                             "a node is still running under [%s] in etcd: stop all nodes first",
                             link->prefix.ptr);
    return rebuild(link, mirror, &found, arena, err);
}

bool etcd_recover(const Recovery *recovery, Arena *arena, Str *report, Error *err)
{
    Mirror *mirror = choose_newest(recovery->mirror_folders, arena, err);
    Gateway *gateway = mirror ? gateway_create(recovery->settings, err) : NULL;
    if (!gateway)
        return false;
    EtcdLink link;
    link_open(&link, gateway, recovery->cluster_name, arena);
    int64_t deadline =
        clock_millis() + setting_int(&setting_etcd_startup_timeout, recovery->settings);
    bool ok, has_rebuilt = false;
    for (;; usleep(RETRY_PAUSE_MICROS)) {
        Arena *scratch = arena_create(NULL);
        ok = try_recovery(recovery, &link, mirror, MAX(deadline, clock_millis() + TRY_LEAST_MILLIS),
                          scratch, &has_rebuilt, err);
        arena_free(scratch);
        if (ok || clock_millis() >= deadline ||
            (err->kind != ERR_NO_LEADER && err->kind != ERR_VERSION_CONFLICT))
            break;
    }
    *report = arena_format(arena,
                           has_rebuilt ? "Rebuilt [%s] in etcd from [%s]."
                                       : "Left [%s] in etcd as it is: it is as new as [%s].",
                           link.prefix.ptr, mirror_folder(mirror));
    link_close(&link);
    gateway_free(gateway);
    return ok;
}
