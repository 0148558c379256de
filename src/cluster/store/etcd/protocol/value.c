#include "cluster/store/etcd/protocol/value.h"
#include "base/memory.h"
#include <zstd.h>

enum { PLAIN_MAX = 1024, LEVEL = 3 };

static bool is_frame(Str value)
{
    return str_starts_with(value, STR("\x28\xb5\x2f\xfd"));
}

Str etcd_value_pack(Str value, Arena *arena)
{
    if (value.len <= PLAIN_MAX && !is_frame(value))
        return value;
    size_t room = ZSTD_compressBound(value.len);
    char *frame = arena_alloc_raw(arena, room);
    size_t len = ZSTD_compress(frame, room, value.ptr, value.len, LEVEL);
    if (ZSTD_isError(len))
        memory_exhausted(room);
    return (Str){frame, len};
}

bool etcd_value_unpack(Str *value, Arena *arena)
{
    if (!is_frame(*value))
        return true;
    /* The library's codes for a bad or an unknown size are above the limit too. */
    unsigned long long len = ZSTD_getFrameContentSize(value->ptr, value->len);
    if (len > ETCD_VALUE_MAX)
        return false;
    char *plain = arena_alloc_raw(arena, len + 1);
    if (ZSTD_decompress(plain, len, value->ptr, value->len) != len)
        return false;
    *value = (Str){plain, len};
    return true;
}
