/* The end of a small stored record: the u64 XXH3 of all before it. Every format of such a record
 * ends so, which lets a reader tell a newer one from a damaged one. */
#pragma once
#include "base/hash.h"
#include "codec/wire.h"

/* Covers what `out` holds from `start` on. */
static inline void checksum_append(Buf *out, size_t start)
{
    wire_put_u64(out, hash_bytes(out->data + start, out->len - start, 0));
}

static inline Str checksum_covered(Str record)
{
    return str_slice(record, 0, record.len - MIN(record.len, sizeof(uint64_t)));
}

static inline bool checksum_holds(Str record)
{
    Str covered = checksum_covered(record);
    WireReader tail = wire_reader(str_skip(record, covered.len));
    return wire_get_u64(&tail) == hash_bytes(covered.ptr, covered.len, 0) && !tail.failed;
}
