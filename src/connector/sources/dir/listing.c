#include "connector/sources/dir/listing.h"
#include "base/clock.h"
#include "base/hash.h"
#include "base/map.h"
#include "connector/sources/dir/grants.h"
#include <glib.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

enum {
    FINE_TICK_NANOS = 10 * NANOS_PER_MILLI,     /* exFAT's, and the kernel's at its slowest. */
    COARSE_TICK_NANOS = 2000 * NANOS_PER_MILLI, /* FAT's. */
    MAX_WAIT_NANOS = 40 * NANOS_PER_MILLI,
};

/* The years 1 to 9999, which a date field can hold. */
static const int64_t first_second = -62135596800, last_second = 253402300799;

/* One thread's share of a batch. */
typedef struct Share {
    _Alignas(64) Arena *arena;
    VEC(SourceItem) items;
    StrMap audiences;
    Gates gates;
    GChecksum *md5;
    struct timespec now;
    int64_t wait_nanos; /* From `now`, until its files' timestamps have settled. */
} Share;

typedef struct Listing {
    Share shares[WALK_MAX_THREADS];
    const Directory *directory;
    Arena *arena;
} Listing;

/* The clock that stamps files. */
static struct timespec file_clock(void)
{
    struct timespec now;
    clock_gettime(CLOCK_REALTIME_COARSE, &now);
    return now;
}

static int64_t nanos_between(struct timespec from, struct timespec to)
{
    double seconds = CLAMP((double)to.tv_sec - (double)from.tv_sec, -1e9, 1e9);
    return (int64_t)seconds * 1000 * NANOS_PER_MILLI + to.tv_nsec - from.tv_nsec;
}

int64_t timestamp_millis(struct timespec time)
{
    return CLAMP(time.tv_sec, first_second, last_second) * 1000 + time.tv_nsec / NANOS_PER_MILLI;
}

int64_t timestamp_unsettled_for(struct timespec changed, struct timespec now, bool is_remote)
{
    return nanos_between(now, changed) +
           (is_remote || changed.tv_nsec == 0 ? COARSE_TICK_NANOS : FINE_TICK_NANOS);
}

/* A file is read after its batch is listed. So if the batch waits out the tick of its last change,
 * any change that the reading misses has another ctime. False if that takes too long. */
static bool will_settle(Share *share, struct timespec changed, bool is_remote)
{
    if (timestamp_unsettled_for(changed, share->now, is_remote) <= 0)
        return true;
    if (timestamp_unsettled_for(changed, file_clock(), is_remote) > MAX_WAIT_NANOS)
        return false;
    share->wait_nanos =
        MAX(share->wait_nanos, timestamp_unsettled_for(changed, share->now, is_remote));
    return true;
}

static void settle(Share *share)
{
    for (int64_t left; (left = share->wait_nanos - nanos_between(share->now, file_clock())) > 0;) {
        if (left > MAX_WAIT_NANOS) { /* The clock was set back. */
            VEC_FOR_EACH(item, &share->items)
                item->unsure = true;
            return;
        }
        g_usleep((gulong)MAX(left, NANOS_PER_MILLI) / 1000);
    }
}

static const Audience *find_audience(const Directory *directory, Share *share)
{
    Str key = {(const char *)share->gates.items, share->gates.len * sizeof(GateRule)};
    Audience *audience = str_map_get(&share->audiences, key);
    if (audience)
        return audience;
    audience = arena_new(share->arena, Audience);
    audience->rules = key.len ? arena_copy(share->arena, key.ptr, key.len) : NULL;
    key.ptr = (const char *)audience->rules;
    audience->grants = grants_for_gates(&share->gates, &directory->accounts, share->arena);
    audience->hash = hash_bytes(audience->grants.ptr, audience->grants.len,
                                hash_bytes(key.ptr, key.len, directory->seed));
    str_map_put(share->arena, &share->audiences, key, audience);
    return audience;
}

static Str join_path(Arena *arena, const WalkEntry *entry)
{
    size_t name_len = strlen(entry->name);
    char *path = arena_alloc_raw(arena, entry->folder.len + name_len + 1);
    memcpy(mempcpy(path, entry->folder.ptr, entry->folder.len), entry->name, name_len + 1);
    return (Str){path, entry->folder.len + name_len};
}

static Str id_of(Share *share, Str path)
{
    g_checksum_reset(share->md5);
    g_checksum_update(share->md5, (const guchar *)path.ptr, (gssize)path.len);
    return arena_copy_str(share->arena, str_from(g_checksum_get_string(share->md5)));
}

/* Gives `file` the status of the link's target, and the share the gates on the way there. Fails
 * with ERR_NOT_FOUND if the link leads to no regular file. */
static bool resolve_link(const Directory *directory, Share *share, ListedFile *file, Error *err)
{
    const char *path = file->path.ptr;
    if (stat(path, &file->status) == 0 && !S_ISREG(file->status.st_mode))
        return error_set(err, ERR_NOT_FOUND, "[%s] is not a regular file", path);
    int fd = allowed_path_open(directory->allowed, path, S_IFREG, share->arena, NULL, err);
    if (fd < 0 && err->kind == ERR_FORBIDDEN)
        error_set(err, ERR_FORBIDDEN, "the link [%s] leads out of the allowed paths", path);
    if (fd < 0)
        return false;
    bool ok = fstat(fd, &file->status) == 0 || error_from_errno(err, "cannot look at [%s]", path);
    close(fd);
    share->gates.len = 0;
    return ok && gates_add_way(&share->gates, path, &file->status, err);
}

/* A change to the file's own ACL shows in its ctime. */
static uint64_t evidence_of(const ListedFile *file)
{
    const struct stat *status = &file->status;
    const uint64_t facts[] = {
        status->st_size,        status->st_mtim.tv_sec,  status->st_mtim.tv_nsec,
        status->st_ctim.tv_sec, status->st_ctim.tv_nsec, status->st_ino,
        status->st_mode,        status->st_uid,          status->st_gid,
    };
    return hash_bytes(facts, sizeof facts, file->audience->hash);
}

static void add_item(const Directory *directory, Share *share, const WalkEntry *entry)
{
    ListedFile *file = arena_new(share->arena, ListedFile);
    file->path = join_path(share->arena, entry);
    file->status = entry->status;
    SourceItem item = {.id = id_of(share, file->path), .own = file};
    gates_assign(&share->gates, entry->way->items, entry->way->len);
    Error err;
    if (S_ISLNK(entry->status.st_mode) && !resolve_link(directory, share, file, &err)) {
        if (err.kind == ERR_NOT_FOUND)
            return;
        item.problem = arena_copy_str(share->arena, str_from(err.reason)).ptr;
        /* Nothing is told of the target, and no one is let in. */
        file->status = entry->status;
        file->status.st_mode = S_IFLNK;
    }
    file->way_len = share->gates.len;
    gates_add(&share->gates, &file->status, STR_NONE);
    file->audience = find_audience(directory, share);
    item.evidence = evidence_of(file);
    item.unsure = !will_settle(share, file->status.st_ctim, entry->is_remote);
    item.modified_millis = timestamp_millis(file->status.st_mtim);
    vec_push(share->arena, &share->items, item);
}

static bool visit(void *context, size_t thread, const WalkEntry *entry)
{
    Listing *listing = context;
    Share *share = &listing->shares[thread];
    if (!share->arena) {
        share->arena = arena_create_child(listing->arena);
        share->md5 = g_checksum_new(G_CHECKSUM_MD5);
        share->now = file_clock();
    }
    add_item(listing->directory, share, entry);
    return arena_size(share->arena) < SOURCE_BATCH_BYTES;
}

bool directory_list(void *source, SourceBatch *batch, Error *err)
{
    const Directory *directory = source;
    Listing listing = {.directory = directory, .arena = batch->arena};
    WalkRound round = {SOURCE_BATCH_ITEMS, visit, &listing, .arena = batch->arena};
    bool ok = walk_next(directory->walk, &round, directory->task, err);
    size_t count = 0;
    for (size_t i = 0; i < WALK_MAX_THREADS; i++)
        count += listing.shares[i].items.len;
    batch->items = arena_alloc_raw(batch->arena, count * sizeof(SourceItem));
    batch->len = 0;
    for (Share *share = listing.shares; share < listing.shares + WALK_MAX_THREADS; share++) {
        if (!share->arena)
            continue;
        settle(share);
        VEC_FOR_EACH(item, &share->items)
            batch->items[batch->len++] = *item;
        g_checksum_free(share->md5);
        free(share->gates.items);
    }
    batch->last = round.last;
    batch->gap = round.gap;
    batch->gap_reason = round.gap_reason;
    return ok;
}
