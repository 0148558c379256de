/* Preloaded into a server: its syncs do not return while the file $DISK_HANGS exists. */
#include <stdlib.h>
#include <sys/syscall.h>
#include <unistd.h>

int fdatasync(int fildes)
{
    enum { POLL_MICROS = 10000 };
    const char *flag = getenv("DISK_HANGS");
    while (flag && access(flag, F_OK) == 0)
        usleep(POLL_MICROS);
    return (int)syscall(SYS_fdatasync, fildes);
}
