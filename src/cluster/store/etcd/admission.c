#include "cluster/store/etcd/admission.h"
#include "base/log.h"

#define RECOVERY "Stop all nodes and run `trawl recover` on their data folders"

static bool is_same_cluster(const Mirror *mirror, const Contents *contents)
{
    Str id = mirror_cluster_id(mirror);
    return !id.ptr || str_equals(id, contents_cluster_id(contents));
}

static bool refuse_rewound(const EtcdLink *link, Error *err)
{
    return error_set(err, ERR_INTERNAL,
                     "etcd has lost changes to the cluster under [%s], as if it had been restored "
                     "from a backup. " RECOVERY,
                     link->prefix.ptr);
}

/* Says why a folder that has come as far as `seen` cannot go on with these contents. */
static bool refuse(EtcdLink *link, const Mirror *mirror, const Contents *contents,
                   const Position *seen, Error *err)
{
    const char *prefix = link->prefix.ptr, *folder = mirror_folder(mirror);
    const Epoch *found = &contents->position.epoch;
    if (contents->state == EPOCH_ABSENT)
        return error_set(err, ERR_INTERNAL,
                         "etcd is empty under [%s], but [%s] has been part of a cluster. Check the "
                         "endpoints and the cluster's name. Has etcd lost its data? " RECOVERY,
                         prefix, folder);
    if (contents->state == EPOCH_FILLING)
        return error_set(err, ERR_INTERNAL, "the keys under [%s] in etcd are being rebuilt",
                         prefix);
    if (!is_same_cluster(mirror, contents))
        return error_set(err, ERR_INTERNAL,
                         "[%s] belongs to another cluster than the one under [%s] in etcd. Check "
                         "the endpoints and the cluster's name. Has etcd lost its data, and a new "
                         "node taken the name? " RECOVERY,
                         folder, prefix);
    if (contents->state == EPOCH_REWOUND)
        return refuse_rewound(link, err);
    if (contents_admit(contents, seen))
        return error_set(err, ERR_INTERNAL,
                         "the keys under [%s] in etcd were rebuilt or restored: restart this node",
                         prefix);
    if (strcmp(found->id, seen->epoch.id) != 0 && found->generation >= seen->epoch.generation)
        return error_set(
            err, ERR_INTERNAL,
            "the keys under [%s] in etcd were rebuilt without changes that [%s] holds. " RECOVERY,
            prefix, folder);
    if (!contents_mark_rewound(link, contents, err))
        log_warn("cannot halt the other nodes: %s", err->reason);
    return refuse_rewound(link, err);
}

bool admission_holds(const Contents *contents, const Position *seen)
{
    return contents->state == EPOCH_OPEN && contents->position.revision >= seen->revision &&
           position_follows(&contents->position, seen);
}

bool admit_running(EtcdLink *link, const Mirror *mirror, const Contents *contents,
                   const Position *seen, Error *err)
{
    return (admission_holds(contents, seen) && is_same_cluster(mirror, contents)) ||
           refuse(link, mirror, contents, seen, err);
}

/* The folder is marked first, so that it cannot go on as a single node behind etcd's back. Such a
 * mark has revision 0. */
static bool found_cluster(EtcdLink *link, Mirror *mirror, const Contents *old, Refill *refill,
                          Error *err)
{
    if (refill->entries.len) {
        log_info("founding the cluster with the metadata of this single node");
        if (!mirror_save(mirror, &(Position){.epoch = refill->epoch}, err))
            return false;
    }
    return contents_replace(link, old, refill, err);
}

static bool refuse_single_node(const EtcdLink *link, Mirror *mirror, bool is_marked, Error *err)
{
    return (!is_marked || mirror_save(mirror, NULL, err)) &&
           error_set(err, ERR_INTERNAL,
                     "[%s] is a single node's, and there is another cluster under [%s] in etcd. It "
                     "can only be the first node of a new cluster: give that another name, or join "
                     "with an empty data folder",
                     mirror_folder(mirror), link->prefix.ptr);
}

bool admit_starting(EtcdLink *link, Mirror *mirror, Epoch *founding, int64_t deadline, Arena *arena,
                    Contents *contents, Error *err)
{
    EtcdCall call = {.deadline = deadline};
    if (!contents_read(link, call, true, arena, contents, err))
        return false;
    const Position *seen = mirror_position(mirror);
    if (seen && seen->revision == 0)
        *founding = seen->epoch;
    Refill refill = {.entries = mirror_entries(mirror, arena)};
    bool has_keys = refill.entries.len > 0, has_joined = seen && seen->revision > 0 && has_keys;
    bool is_ours = *founding->id && strcmp(founding->id, contents->position.epoch.id) == 0;
    if (!has_joined &&
        (contents->state == EPOCH_ABSENT || (contents->state == EPOCH_FILLING && is_ours))) {
        if (!*founding->id)
            random_uuid(founding->id);
        refill.epoch = *founding;
        if (!found_cluster(link, mirror, contents, &refill, err) ||
            !contents_read(link, call, true, arena, contents, err))
            return false;
        is_ours = strcmp(founding->id, contents->position.epoch.id) == 0;
    }
    if (contents->state == EPOCH_FILLING)
        return error_set(err, ERR_NO_LEADER,
                         "the keys under [%s] in etcd are incomplete. The cluster's first node or "
                         "`trawl recover` is writing them, or was stopped and must run again",
                         link->prefix.ptr);
    if (has_joined)
        return (contents->state == EPOCH_OPEN && is_same_cluster(mirror, contents) &&
                contents_admit(contents, seen)) ||
               refuse(link, mirror, contents, seen, err);
    /* A rebuild from other nodes may have replaced the epoch that this folder founded. */
    if (has_keys && !is_ours && !(seen && is_same_cluster(mirror, contents)))
        return refuse_single_node(link, mirror, *founding->id, err);
    return contents->state == EPOCH_OPEN || refuse_rewound(link, err);
}
