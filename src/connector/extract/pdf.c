/* A PDF's text comes from Poppler's `pdftotext`, in a process of its own so that its crashes and
 * its appetite are not the server's. The child sees only the content: no name, no environment. */
#include "base/clock.h"
#include "base/file.h"
#include "connector/extract/formats.h"
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <signal.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

enum { CHILD_MAX_BYTES = 1 << 30, READ_BYTES = 64 << 10, POLL_MILLIS = 100, COMPLAINT_BYTES = 300 };
enum { TEXT, COMPLAINTS, STREAM_COUNT };

typedef struct Child {
    pid_t pid;
    struct pollfd streams[STREAM_COUNT];
    Buf complaints; /* The latest. */
} Child;

static bool spawn(Child *child, int input, const int outputs[STREAM_COUNT], Error *err)
{
    posix_spawn_file_actions_t actions;
    posix_spawn_file_actions_init(&actions);
    posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[TEXT], STDOUT_FILENO);
    posix_spawn_file_actions_adddup2(&actions, outputs[COMPLAINTS], STDERR_FILENO);
    posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
    sigset_t none, all;
    sigemptyset(&none);
    sigfillset(&all);
    posix_spawnattr_t attributes;
    posix_spawnattr_init(&attributes);
    posix_spawnattr_setsigmask(&attributes, &none);
    posix_spawnattr_setsigdefault(&attributes, &all);
    posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    char *arguments[] = {"pdftotext", "-enc", "UTF-8", "-nopgbrk", "-", "-", NULL};
    errno =
        posix_spawnp(&child->pid, arguments[0], &actions, &attributes, arguments, (char *[]){NULL});
    bool ok = !errno || error_from_errno(err, "PDF needs [pdftotext], of the package "
                                              "poppler-utils, which cannot be run");
    posix_spawnattr_destroy(&attributes);
    posix_spawn_file_actions_destroy(&actions);
    if (!ok)
        return false;
    /* The limit on time also ends a child that outlives a killed server. */
    prlimit(child->pid, RLIMIT_CPU, &(struct rlimit){EXTRACT_MAX_SECONDS, EXTRACT_MAX_SECONDS},
            NULL);
    prlimit(child->pid, RLIMIT_AS, &(struct rlimit){CHILD_MAX_BYTES, CHILD_MAX_BYTES}, NULL);
    prlimit(child->pid, RLIMIT_CORE, &(struct rlimit){0, 0}, NULL);
    return true;
}

static bool start(Child *child, Str content, Error *err)
{
    File input = {memfd_create("pdf", MFD_CLOEXEC), "the input of pdftotext"};
    if (input.fd < 0)
        return error_from_errno(err, "cannot create %s", input.path);
    bool ok = file_write_at(&input, 0, content.ptr, content.len, err);
    int outputs[STREAM_COUNT] = {-1, -1}, made = 0;
    for (int ends[2]; ok && made < STREAM_COUNT; made++) {
        if (pipe2(ends, O_CLOEXEC) != 0) {
            ok = error_from_errno(err, "cannot create a pipe");
            break;
        }
        child->streams[made] = (struct pollfd){.fd = ends[0], .events = POLLIN};
        outputs[made] = ends[1];
    }
    ok = ok && spawn(child, input.fd, outputs, err);
    while (made > 0)
        close(outputs[--made]);
    close(input.fd);
    return ok;
}

static void close_stream(struct pollfd *stream)
{
    if (stream->fd >= 0)
        close(stream->fd);
    stream->fd = -1;
}

static void drain(struct pollfd *stream, Buf *into)
{
    if (!stream->revents)
        return;
    ssize_t len = read(stream->fd, buf_reserve(into, READ_BYTES), READ_BYTES);
    if (len > 0)
        into->len += (size_t)len;
    else if (len == 0 || errno != EINTR)
        close_stream(stream);
}

static bool collect(Child *child, Task *task, Buf *text, Error *err)
{
    int64_t deadline = clock_nanos() + (int64_t)EXTRACT_MAX_SECONDS * 1000 * NANOS_PER_MILLI;
    while (child->streams[TEXT].fd >= 0 || child->streams[COMPLAINTS].fd >= 0) {
        if (!task_check(task, err))
            return false;
        if (clock_nanos() > deadline)
            return error_set(err, ERR_PARSE, "the PDF took over %d seconds to read",
                             EXTRACT_MAX_SECONDS);
        if (poll(child->streams, STREAM_COUNT, POLL_MILLIS) <= 0)
            continue;
        drain(&child->streams[TEXT], text);
        if (text->len > EXTRACT_MAX_BYTES)
            return error_set(err, ERR_TOO_LARGE, "the PDF has over %d MB of text",
                             EXTRACT_MAX_BYTES >> 20);
        Buf *complaints = &child->complaints;
        drain(&child->streams[COMPLAINTS], complaints);
        if (complaints->len > COMPLAINT_BYTES) {
            memmove(complaints->data, complaints->data + complaints->len - COMPLAINT_BYTES,
                    COMPLAINT_BYTES);
            complaints->len = COMPLAINT_BYTES;
        }
    }
    return true;
}

static bool check_exit(const Child *child, int status, Error *err)
{
    if (WIFSIGNALED(status))
        return error_set(err, ERR_PARSE, "cannot read the PDF: [pdftotext] ended on signal %d",
                         WTERMSIG(status));
    Str said = str_trim(buf_str(&child->complaints));
    size_t line_break = str_find_last(said, '\n');
    if (line_break != STR_NOT_FOUND)
        said = str_skip(said, line_break + 1);
    return WEXITSTATUS(status) == 0 ||
           error_set(err, ERR_PARSE, "cannot read the PDF: %.*s", STR_ARG(said));
}

bool extract_pdf(Str content, Task *task, Extracted *text, Error *err)
{
    Child child = {.streams = {{.fd = -1}, {.fd = -1}}};
    bool ok = start(&child, content, err);
    if (ok) {
        ok = collect(&child, task, &text->body, err);
        if (!ok)
            kill(child.pid, SIGKILL);
        int status = 0;
        while (waitpid(child.pid, &status, 0) < 0 && errno == EINTR)
            continue;
        ok = ok && check_exit(&child, status, err);
    }
    close_stream(&child.streams[TEXT]);
    close_stream(&child.streams[COMPLAINTS]);
    buf_free(&child.complaints);
    return ok;
}
