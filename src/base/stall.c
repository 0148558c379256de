#include "base/stall.h"
#include "base/wait.h"
#include <string.h>

static const char *watched;
static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static DiskCall ring = {.previous = &ring, .next = &ring}; /* Its `next` is the oldest. */

void stall_watch(const char *folder)
{
    watched = folder;
}

static bool is_watched(const char *path)
{
    size_t len = watched ? strlen(watched) : 0;
    return len && path && strncmp(path, watched, len) == 0 && (path[len] == '/' || !path[len]);
}

void stall_begin(DiskCall *call, const char *path)
{
    *call = (DiskCall){0};
    if (!is_watched(path))
        return;
    call->start_millis = clock_millis();
    pthread_mutex_lock(&lock);
    call->next = &ring;
    call->previous = ring.previous;
    call->previous->next = ring.previous = call;
    pthread_mutex_unlock(&lock);
}

void stall_end(DiskCall *call)
{
    if (!call->start_millis)
        return;
    pthread_mutex_lock(&lock);
    call->previous->next = call->next;
    call->next->previous = call->previous;
    pthread_mutex_unlock(&lock);
}

int64_t stall_millis(void)
{
    pthread_mutex_lock(&lock);
    int64_t millis = ring.next == &ring ? 0 : clock_millis() - ring.next->start_millis;
    pthread_mutex_unlock(&lock);
    return millis;
}
