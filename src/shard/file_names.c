#include "shard/file_names.h"
#include "base/file.h"
#include "base/log.h"
#include "base/memory.h"
#include <inttypes.h>

char *numbered_file_path(const char *folder, const char *prefix, uint64_t number)
{
    return memory_format("%s/%s%" PRIu64, folder, prefix, number);
}

bool numbered_file_parse(Str name, const char *prefix, uint64_t *number)
{
    int64_t value;
    if (!str_starts_with(name, str_from(prefix)) ||
        !str_to_int64(str_skip(name, strlen(prefix)), &value) || value < 0)
        return false;
    *number = (uint64_t)value;
    return true;
}

void unused_file_remove(const char *path)
{
    Error err;
    if (!file_remove(path, &err))
        log_warn("%s", err.reason);
}
