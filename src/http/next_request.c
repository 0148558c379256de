#include "http/next_request.h"
#include "base/clock.h"
#include "base/cpu_load.h"
#include <poll.h>
#include <stdatomic.h>

enum { WATCH_NANOS = 100000, RESTS_MIN = 2, RESTS_MAX = 128 };

static atomic_flag someone_watches = ATOMIC_FLAG_INIT;
/* Replies after which the thread sleeps at once. Each watch in vain doubles them. */
static _Thread_local unsigned rests_taken, rests_due = RESTS_MIN;

static bool arrives_soon(int fd)
{
    struct pollfd input = {.fd = fd, .events = POLLIN};
    for (int64_t until = clock_nanos() + WATCH_NANOS; clock_nanos() < until;)
        if (poll(&input, 1, 0) != 0)
            return true;
    return false;
}

void next_request_watch(int fd)
{
    if (rests_taken++ < rests_due)
        return;
    rests_taken = 0;
    CpuLoad load = cpu_load();
    if (load.slots < 2 || load.busy > 0 || atomic_flag_test_and_set(&someone_watches))
        return;
    rests_due = arrives_soon(fd) ? 0 : MIN(2 * rests_due + 1, (unsigned)RESTS_MAX);
    atomic_flag_clear(&someone_watches);
}
