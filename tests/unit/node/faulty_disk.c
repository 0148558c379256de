#include "node/faulty_disk.h"
#include "base/memory.h"
#include "base/vec.h"
#include <assert.h>
#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <stdio.h>
#include <sys/stat.h>
#include <unistd.h>

/* NOLINTBEGIN(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp): the linker's names. */
int __real_open(const char *path, int flags, ...);
ssize_t __real_pwrite(int fd, const void *data, size_t len, off_t offset);
ssize_t __real_pread(int fd, void *data, size_t len, off_t offset);
int __real_ftruncate(int fd, off_t size);
int __real_rename(const char *from, const char *to);
int __real_unlink(const char *path);
int __real_mkdir(const char *path, mode_t mode);

typedef struct Inode Inode;

typedef struct Link {
    char name[NAME_MAX + 1];
    Inode *inode;
} Link;

typedef VEC(Link) Links;

struct Inode {
    ino_t number;
    int fd; /* Keeps the number from being used again. */
    bool is_folder;
    Links synced_links;
    char *synced;
    size_t synced_len;
    /* A failed sync forgets these bytes for good: reads see them, but no later sync writes them. */
    size_t lost_start, lost_end;
};

static struct {
    pthread_mutex_t lock;
    Inode *root;
    VEC(Inode *) inodes;
    Fault fault;
    long calls_before;
    bool struck, frozen;
} disk = {.lock = PTHREAD_MUTEX_INITIALIZER};

static struct stat status_of(int fd)
{
    struct stat status;
    int result = fstat(fd, &status);
    assert(result == 0);
    return status;
}

static Inode *inode_of(int fd)
{
    struct stat status = status_of(fd);
    VEC_FOR_EACH(known, &disk.inodes)
        if ((*known)->number == status.st_ino)
            return *known;
    char path[32];
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    Inode *inode = memory_new(Inode);
    /* Not a duplicate, which would keep the data folder's lock. */
    *inode = (Inode){.number = status.st_ino,
                     .fd = __real_open(path, O_RDONLY),
                     .is_folder = S_ISDIR(status.st_mode)};
    assert(inode->fd >= 0);
    vec_push(NULL, &disk.inodes, inode);
    return inode;
}

static Links list_links(const Inode *folder)
{
    Links links = {0};
    DIR *listing = fdopendir(openat(folder->fd, ".", O_RDONLY));
    assert(listing);
    for (struct dirent *entry; (entry = readdir(listing));) {
        int fd = entry->d_name[0] == '.' ? -1 : openat(folder->fd, entry->d_name, O_RDONLY);
        if (fd < 0)
            continue;
        Link link = {.inode = inode_of(fd)};
        snprintf(link.name, sizeof link.name, "%s", entry->d_name);
        vec_push(NULL, &links, link);
        close(fd);
    }
    closedir(listing);
    return links;
}

static char *read_content(const Inode *file, size_t *len)
{
    *len = (size_t)status_of(file->fd).st_size;
    char *content = memory_alloc(*len + 1);
    ssize_t got = __real_pread(file->fd, content, *len, 0);
    assert(got == (ssize_t)*len);
    return content;
}

static void make_durable(Inode *inode)
{
    if (inode->is_folder) {
        free(inode->synced_links.items);
        inode->synced_links = list_links(inode);
        return;
    }
    free(inode->synced);
    inode->synced = read_content(inode, &inode->synced_len);
    for (size_t i = inode->lost_start; i < MIN(inode->lost_end, inode->synced_len); i++)
        inode->synced[i] = 0;
}

static bool is_stopped(void)
{
    return disk.frozen || (disk.struck && disk.fault == FAULT_STOP);
}

/* Takes the lock. Returns the errno that the call is to fail with, or 0. */
static int begin_call(bool grows)
{
    pthread_mutex_lock(&disk.lock);
    if (!disk.root)
        return 0;
    bool now = !disk.frozen && disk.fault != FAULT_NONE && disk.calls_before-- == 0;
    disk.struck |= now;
    if (is_stopped())
        return EIO;
    if (disk.fault == FAULT_FULL)
        return disk.struck && grows ? ENOSPC : 0;
    return !now ? 0 : disk.fault == FAULT_IO ? EIO : ENOSPC;
}

static long end_call(int failure, long result)
{
    int cause = failure ? failure : errno;
    pthread_mutex_unlock(&disk.lock);
    errno = cause;
    return failure ? -1 : result;
}

int __wrap_open(const char *path, int flags, ...)
{
    int failure = begin_call(flags & O_CREAT);
    return (int)end_call(failure, failure ? 0 : __real_open(path, flags, 0640));
}

ssize_t __wrap_pwrite(int fd, const void *data, size_t len, off_t offset)
{
    int failure = begin_call(offset + (off_t)len > status_of(fd).st_size);
    size_t done = !failure ? len : is_stopped() ? 0 : len / 2;
    return end_call(failure, __real_pwrite(fd, data, done, offset));
}

ssize_t __wrap_pread(int fd, void *data, size_t len, off_t offset)
{
    int failure = begin_call(false);
    return end_call(failure, __real_pread(fd, data, len, offset));
}

int __wrap_ftruncate(int fd, off_t size)
{
    int failure = begin_call(false);
    if (!failure && disk.root)
        inode_of(fd)->lost_end = MIN(inode_of(fd)->lost_end, (size_t)size);
    return (int)end_call(failure, failure ? 0 : __real_ftruncate(fd, size));
}

static _Thread_local bool fails_own_sync;

void disk_fail_own_sync(void)
{
    fails_own_sync = true;
}

int __wrap_fsync(int fd)
{
    int failure = begin_call(false);
    failure = fails_own_sync ? ENOSPC : failure;
    fails_own_sync = false;
    Inode *inode = disk.root ? inode_of(fd) : NULL;
    if (inode && !failure) {
        make_durable(inode);
    } else if (inode && !is_stopped()) {
        inode->lost_start = inode->synced_len;
        inode->lost_end = (size_t)status_of(fd).st_size;
    }
    return (int)end_call(failure, 0);
}

int __wrap_fdatasync(int fd)
{
    return __wrap_fsync(fd);
}

int __wrap_rename(const char *from, const char *to)
{
    int failure = begin_call(false);
    return (int)end_call(failure, failure ? 0 : __real_rename(from, to));
}

int __wrap_unlink(const char *path)
{
    int failure = begin_call(false);
    return (int)end_call(failure, failure ? 0 : __real_unlink(path));
}

int __wrap_mkdir(const char *path, mode_t mode)
{
    int failure = begin_call(access(path, F_OK) != 0);
    return (int)end_call(failure, failure ? 0 : __real_mkdir(path, mode));
}

void disk_attach(const char *root)
{
    int fd = __real_open(root, O_RDONLY);
    disk.root = inode_of(fd);
    close(fd);
    disk.frozen = false;
    disk_plan_fault(FAULT_NONE, 0);
}

void disk_detach(void)
{
    VEC_FOR_EACH(inode, &disk.inodes) {
        close((*inode)->fd);
        free((*inode)->synced_links.items);
        free((*inode)->synced);
        free(*inode);
    }
    disk.inodes.len = 0;
    disk.root = NULL;
}

void disk_plan_fault(Fault fault, long calls_before)
{
    pthread_mutex_lock(&disk.lock);
    disk.fault = fault;
    disk.calls_before = calls_before;
    disk.struck = false;
    pthread_mutex_unlock(&disk.lock);
}

bool disk_fault_struck(void)
{
    pthread_mutex_lock(&disk.lock);
    bool struck = disk.struck;
    pthread_mutex_unlock(&disk.lock);
    return struck;
}

void disk_freeze(bool frozen)
{
    pthread_mutex_lock(&disk.lock);
    disk.frozen = frozen;
    pthread_mutex_unlock(&disk.lock);
}

static void copy_file(const Inode *file, Survival survival, const char *path)
{
    size_t len = file->synced_len;
    char *cached = survival == SURVIVE_ALL ? read_content(file, &len) : NULL;
    int fd = __real_open(path, O_WRONLY | O_CREAT, 0640);
    ssize_t written = len ? write(fd, cached ? cached : file->synced, len) : 0;
    assert(written == (ssize_t)len);
    close(fd);
    free(cached);
}

static void copy_folder(const Inode *folder, Survival survival, const char *target)
{
    Links present = list_links(folder);
    const Links *links = survival == SURVIVE_SYNCED ? &folder->synced_links : &present;
    VEC_FOR_EACH(link, links) {
        char *path = memory_format("%s/%s", target, link->name);
        if (link->inode->is_folder) {
            __real_mkdir(path, 0750);
            copy_folder(link->inode, survival, path);
        } else {
            copy_file(link->inode, survival, path);
        }
        free(path);
    }
    free(present.items);
}

void disk_copy_remains(Survival survival, const char *target)
{
    copy_folder(disk.root, survival, target);
}
/* NOLINTEND(bugprone-reserved-identifier,cert-dcl37-c,cert-dcl51-cpp) */
