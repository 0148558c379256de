#include "connector/sources/dir/walk.h"
#include "base/cpu.h"
#include "base/errand.h"
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <glib.h>
#include <limits.h>
#include <linux/magic.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/vfs.h>
#include <unistd.h>

enum { CHUNK_BYTES = 8192, MIN_ENTRY_BYTES = 24, CHUNK_ENTRIES = CHUNK_BYTES / MIN_ENTRY_BYTES };

typedef struct Folder {
    struct Folder *below;  /* On the stack. */
    struct Folder *parent; /* Held until this one is open. */
    _Atomic int holders;
    int fd, depth;
    PatternPlace place;
    dev_t device;
    bool is_remote;
    Gates way;
    Buf path;
    char name[];
} Folder;

typedef struct Gap {
    char *path, *reason;
} Gap;

struct Walk {
    const AllowedPaths *allowed;
    const PathPattern *pattern;

    pthread_mutex_t lock;
    pthread_cond_t changed;
    Folder *stack; /* Those with entries left. A folder lies below its subfolders. */
    VEC(Gap) gaps;
    size_t reading; /* Threads that may yet add to the stack. */

    /* Of the present round. */
    WalkRound *round;
    Task *task;
    size_t promised; /* Entries visited, and the most that the chunks in work could add. */
    size_t threads;
    bool is_full;
};

static Folder *folder_new(Folder *parent, const char *name, PatternPlace place)
{
    size_t size = strlen(name) + 1;
    Folder *folder = g_malloc0(sizeof *folder + size);
    memcpy(folder->name, name, size);
    folder->holders = 1;
    folder->fd = -1;
    folder->place = place;
    folder->parent = parent;
    if (parent) {
        parent->holders++;
        folder->depth = parent->depth + 1;
    }
    return folder;
}

static void folder_release(Folder *folder)
{
    while (folder && --folder->holders == 0) {
        Folder *parent = folder->parent;
        if (folder->fd >= 0)
            close(folder->fd);
        free(folder->way.items);
        buf_free(&folder->path);
        g_free(folder);
        folder = parent;
    }
}

static bool is_remote(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return true;
    uint32_t type = (uint32_t)system.f_type;
    return type == NFS_SUPER_MAGIC || type == CIFS_SUPER_MAGIC || type == SMB2_SUPER_MAGIC ||
           type == CEPH_SUPER_MAGIC || type == FUSE_SUPER_MAGIC || type == V9FS_MAGIC ||
           type == AFS_FS_MAGIC;
}

/* Keeps the path terminated. */
static void extend_path(Buf *path, const char *name)
{
    buf_append_str(path, str_from(name));
    if (!str_ends_with(buf_str(path), STR("/")))
        buf_append_char(path, '/');
    *buf_reserve(path, 1) = '\0';
}

static bool add_own_gate(Folder *folder, const struct stat *status, Error *err)
{
    Buf acl = {0};
    bool ok = acl_read(folder->fd, folder->path.data, &acl, err);
    gates_add(&folder->way, status, buf_str(&acl));
    buf_free(&acl);
    return ok;
}

static bool has_gone(void)
{
    return errno == ENOENT || errno == ENOTDIR || errno == ELOOP;
}

/* Leaves `fd` at -1 for a folder that has nothing to list. */
static bool open_subfolder(const Walk *walk, Folder *folder, Error *err)
{
    Folder *parent = folder->parent;
    buf_append_str(&folder->path, buf_str(&parent->path));
    extend_path(&folder->path, folder->name);
    if (folder->depth > WALK_MAX_DEPTH || folder->path.len >= PATH_MAX)
        return error_set(err, ERR_IO, "it is over %d folders deep, or its path has over %d bytes",
                         WALK_MAX_DEPTH, PATH_MAX - 1);
    struct stat status;
    folder->fd = openat(parent->fd, folder->name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
    if (folder->fd < 0 || fstat(folder->fd, &status) != 0)
        return has_gone() || error_from_errno(err, "cannot open the folder");
    if (allowed_paths_is_data_folder(walk->allowed, &status)) {
        close(folder->fd);
        folder->fd = -1;
        return true;
    }
    folder->device = status.st_dev;
    folder->is_remote = status.st_dev == parent->device ? parent->is_remote : is_remote(folder->fd);
    gates_assign(&folder->way, parent->way.items, parent->way.len);
    folder->parent = NULL;
    folder_release(parent);
    return add_own_gate(folder, &status, err);
}

typedef struct Chunk {
    Folder *folder;
    _Alignas(struct dirent64) char bytes[CHUNK_BYTES + sizeof(struct dirent64)];
    size_t len;
    size_t visited;
    bool fills_round, has_gap;
    Error gap;
} Chunk;

#define CHUNK_FOR_EACH(entry, chunk)                      \
    for (struct dirent64 *entry = (void *)(chunk)->bytes; \
         (char *)entry < (chunk)->bytes + (chunk)->len;   \
         entry = (void *)((char *)entry + entry->d_reclen))

static void read_chunk(const Walk *walk, Chunk *chunk)
{
    Folder *folder = chunk->folder;
    chunk->len = chunk->visited = 0;
    chunk->fills_round = false;
    chunk->has_gap = folder->fd < 0 && !open_subfolder(walk, folder, &chunk->gap);
    if (chunk->has_gap || folder->fd < 0)
        return;
    ssize_t len = getdents64(folder->fd, chunk->bytes, CHUNK_BYTES);
    if (len >= 0)
        chunk->len = (size_t)len;
    else if (!has_gone())
        chunk->has_gap = !error_from_errno(&chunk->gap, "cannot list the folder");
}

static bool look_at(Chunk *chunk, const char *name, struct stat *status)
{
    if (fstatat(chunk->folder->fd, name, status, AT_SYMLINK_NOFOLLOW) == 0)
        return true;
    if (!has_gone())
        chunk->has_gap = !error_from_errno(&chunk->gap, "cannot look at [%s] in the folder", name);
    return false;
}

/* Puts the folder back, for any thread to read on, with its subfolders on top. */
static void stack_folders(Walk *walk, Chunk *chunk)
{
    Folder *folder = chunk->folder, *top = folder;
    CHUNK_FOR_EACH(entry, chunk)
    {
        const char *name = entry->d_name;
        struct stat status;
        if (entry->d_type == DT_UNKNOWN && look_at(chunk, name, &status))
            entry->d_type = IFTODT(status.st_mode);
        if (entry->d_type != DT_DIR || strcmp(name, ".") == 0 || strcmp(name, "..") == 0)
            continue;
        PatternPlace place = path_pattern_enter(walk->pattern, folder->place, name);
        if (place) {
            Folder *subfolder = folder_new(folder, name, place);
            subfolder->below = top;
            top = subfolder;
        }
    }
    pthread_mutex_lock(&walk->lock);
    if (chunk->len) {
        folder->holders++;
        folder->below = walk->stack;
        walk->stack = top;
    }
    walk->reading--;
    pthread_cond_broadcast(&walk->changed);
    pthread_mutex_unlock(&walk->lock);
}

static void visit_files(const Walk *walk, Chunk *chunk, size_t thread)
{
    const Folder *folder = chunk->folder;
    WalkEntry found = {
        .folder = buf_str(&folder->path), .way = &folder->way, .is_remote = folder->is_remote};
    CHUNK_FOR_EACH(entry, chunk)
    {
        found.name = entry->d_name;
        if ((entry->d_type != DT_REG && entry->d_type != DT_LNK) ||
            !path_pattern_takes(walk->pattern, folder->place, found.name) ||
            !look_at(chunk, found.name, &found.status) ||
            !(S_ISREG(found.status.st_mode) || S_ISLNK(found.status.st_mode)))
            continue;
        chunk->fills_round |= !walk->round->visit(walk->round->context, thread, &found);
        chunk->visited++;
    }
}

/* NULL when this thread's part in the round is over. */
static Folder *take_folder(Walk *walk)
{
    pthread_mutex_lock(&walk->lock);
    while (!walk->stack && walk->reading)
        pthread_cond_wait(&walk->changed, &walk->lock);
    Folder *folder = walk->stack;
    if (walk->is_full || walk->gaps.len ||
        (walk->promised && walk->promised + CHUNK_ENTRIES > walk->round->max_entries))
        folder = NULL;
    if (folder) {
        walk->stack = folder->below;
        walk->reading++;
        walk->promised += CHUNK_ENTRIES;
    }
    pthread_mutex_unlock(&walk->lock);
    return folder;
}

static void finish_chunk(Walk *walk, const Chunk *chunk)
{
    pthread_mutex_lock(&walk->lock);
    walk->promised -= CHUNK_ENTRIES - chunk->visited;
    walk->is_full |= chunk->fills_round;
    if (chunk->has_gap)
        vec_push(NULL, &walk->gaps,
                 (Gap){g_strdup(chunk->folder->path.data), g_strdup(chunk->gap.reason)});
    pthread_mutex_unlock(&walk->lock);
    folder_release(chunk->folder);
}

static void work(void *context)
{
    Walk *walk = context;
    pthread_mutex_lock(&walk->lock);
    size_t thread = walk->threads++;
    pthread_mutex_unlock(&walk->lock);
    Chunk chunk;
    Error stop; /* The round's caller checks the task again. */
    while (task_check(walk->task, &stop) && (chunk.folder = take_folder(walk))) {
        read_chunk(walk, &chunk);
        stack_folders(walk, &chunk);
        visit_files(walk, &chunk, thread);
        finish_chunk(walk, &chunk);
    }
}

static void free_gap(Gap gap)
{
    g_free(gap.path);
    g_free(gap.reason);
}

bool walk_next(Walk *walk, WalkRound *round, Task *task, Error *err)
{
    walk->round = round;
    walk->task = task;
    walk->promised = walk->threads = 0;
    walk->is_full = false;
    /* Errands hold no CPU slot, which a stalled disk would keep from searches. */
    Errands helpers = ERRANDS_INIT;
    for (unsigned i = 1; i < MIN(cpu_slot_count(), WALK_MAX_THREADS); i++)
        errand_start(&helpers, work, walk);
    work(walk);
    errands_await(&helpers);
    if (walk->gaps.len) {
        Gap gap = walk->gaps.items[--walk->gaps.len];
        round->gap = arena_copy_str(round->arena, str_from(gap.path));
        round->gap_reason = arena_copy_str(round->arena, str_from(gap.reason));
        free_gap(gap);
    }
    round->last = !walk->stack && !walk->gaps.len;
    return task_check(task, err);
}

static void walk_close(void *subject)
{
    Walk *walk = subject;
    for (Folder *folder; (folder = walk->stack);) {
        walk->stack = folder->below;
        folder_release(folder);
    }
    VEC_FOR_EACH(gap, &walk->gaps)
        free_gap(*gap);
    free(walk->gaps.items);
}

Walk *walk_open(const AllowedPaths *allowed, const char *path, const PathPattern *pattern,
                Arena *arena, Error *err)
{
    int fd = allowed_path_open(allowed, path, S_IFDIR, arena, NULL, err);
    if (fd < 0)
        return NULL;
    Folder *root = folder_new(NULL, "", path_pattern_start(pattern));
    root->fd = fd;
    root->is_remote = is_remote(fd);
    extend_path(&root->path, path);
    Walk *walk = arena_new(arena, Walk);
    *walk = (Walk){allowed, pattern, PTHREAD_MUTEX_INITIALIZER, PTHREAD_COND_INITIALIZER,
                   .stack = root};
    arena_defer(arena, walk_close, walk);
    struct stat status;
    if (fstat(fd, &status) != 0) {
        error_from_errno(err, "cannot look at [%s]", path);
        return NULL;
    }
    root->device = status.st_dev;
    return gates_add_way(&root->way, path, &status, err) && add_own_gate(root, &status, err) ? walk
                                                                                             : NULL;
}
