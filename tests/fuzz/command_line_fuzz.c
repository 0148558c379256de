/* A file of settings, the source of `trawl sync`, a remote's address, a duration and a size. */
#include "base/units.h"
#include "cli/config.h"
#include "cli/sync/origin.h"
#include "node/remote/settings.h"
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>

static void read_config(Str text, Arena *arena)
{
    int file = memfd_create("config", 0);
    if (file < 0 || write(file, text.ptr, text.len) != (ssize_t)text.len)
        abort();
    Arguments arguments = {.arena = arena};
    vec_push(arena, &arguments.options,
             (GivenOption){"config", arena_format(arena, "/proc/self/fd/%d", file).ptr});
    config_gather(&arguments, &(Settings){0}, &(Error){0});
    close(file);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Str text = {(const char *)data, size};
    Error err;
    read_config(text, arena);
    origin_parse(&(Origin){0}, arena_copy_str(arena, text).ptr, arena, &err);
    remote_address_parse(text, &(Str){0}, &(int){0});
    units_parse_millis(text, "a duration", &(int64_t){0}, &err);
    units_parse_bytes(text, "a size", &(int64_t){0}, &err);
    arena_free(arena);
    return 0;
}
