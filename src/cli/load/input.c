#include "cli/load/input.h"
#include "base/file.h"
#include "base/memory.h"
#include <fcntl.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>
#include <zlib.h>

enum { CHUNK_BYTES = 256 << 10, READ_AHEAD_BYTES = 64 << 10 };

struct Input {
    gzFile file; /* zlib passes other content through. */
    bool is_file;
    uint64_t size;
    char *buffer;
    Str chunk;
    bool chunk_is_unread;
};

static bool read_chunk(Input *input, Error *err)
{
    int len = gzread(input->file, input->buffer, CHUNK_BYTES), code;
    gzerror(input->file, &code);
    if (code == Z_ERRNO)
        return error_from_errno(err, "cannot read");
    if (code != Z_OK)
        return error_set(err, ERR_PARSE, "the gzip data is %s",
                         code == Z_BUF_ERROR ? "truncated" : "damaged");
    input->chunk = (Str){input->buffer, (size_t)len};
    return true;
}

static bool read_head(Input *input, Error *err)
{
    if (!read_chunk(input, err))
        return false;
    input->chunk = str_skip_bom(input->chunk);
    input->chunk_is_unread = true;
    return true;
}

/* Takes over `fd`. */
static bool attach(Input *input, int fd, Error *err)
{
    struct stat status;
    input->size = fstat(fd, &status) == 0 && S_ISREG(status.st_mode) ? (uint64_t)status.st_size : 0;
    if (input->file)
        gzclose(input->file);
    input->file = gzdopen(fd, "rb");
    if (!input->file)
        memory_exhausted(READ_AHEAD_BYTES);
    gzbuffer(input->file, READ_AHEAD_BYTES);
    return read_head(input, err);
}

Input *input_open(const char *path, Error *err)
{
    bool is_stdin = strcmp(path, "-") == 0;
    int fd = is_stdin ? dup(STDIN_FILENO) : open(path, O_RDONLY | O_CLOEXEC);
    if (fd < 0) {
        error_from_errno(err, "cannot open");
        return NULL;
    }
    Input *input = memory_new(Input);
    input->buffer = memory_alloc(CHUNK_BYTES);
    if (!attach(input, fd, err)) {
        input_close(input);
        return NULL;
    }
    input->is_file = !is_stdin && input->size > 0;
    return input;
}

void input_close(Input *input)
{
    if (!input)
        return;
    gzclose(input->file);
    free(input->buffer);
    free(input);
}

Str input_head(const Input *input)
{
    return input->chunk;
}

bool input_next(Input *input, Str *chunk, Error *err)
{
    if (!input->chunk_is_unread && !read_chunk(input, err))
        return false;
    input->chunk_is_unread = false;
    *chunk = input->chunk;
    return true;
}

bool input_is_file(const Input *input)
{
    return input->is_file;
}

bool input_spool(Input *input, Error *err)
{
    File spool = {.path = memory_format("%s/trawl-load-XXXXXX", g_get_tmp_dir())};
    spool.fd = mkstemp(spool.path);
    bool ok = spool.fd >= 0 ? file_remove(spool.path, err)
                            : error_from_errno(err, "cannot create [%s]", spool.path);
    Str chunk;
    for (uint64_t size = 0; ok && (ok = input_next(input, &chunk, err)) && chunk.len;
         size += chunk.len)
        ok = file_write_at(&spool, size, chunk.ptr, chunk.len, err);
    if (ok) {
        ok = attach(input, spool.fd, err);
        spool.fd = -1;
    }
    file_close(&spool);
    return ok;
}

bool input_rewind(Input *input, Error *err)
{
    return (gzrewind(input->file) == 0 || error_from_errno(err, "cannot rewind")) &&
           read_head(input, err);
}

uint64_t input_size(const Input *input)
{
    return input->size;
}

uint64_t input_position(const Input *input)
{
    z_off_t position = input->size ? gzoffset(input->file) : 0;
    return (uint64_t)MAX(position, 0);
}
