/* The body of a repository's record, under a good checksum. What is read must be written again. */
#include "base/hash.h"
#include "node/backup/repository/format.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Buf bytes = {0}, again = {0};
    buf_append_str(&bytes, STR("TBAK"));
    wire_put_u32(&bytes, BACKUP_FORMAT);
    wire_put_u64(&bytes, size);
    buf_append(&bytes, data, size);
    wire_put_u64(&bytes, hash_bytes(bytes.data, bytes.len, 0));
    for (int kind = RECORD_SUMMARY; kind <= RECORD_CLAIM; kind++) {
        union {
            Backup backup;
            Claim claim;
        } subject;
        Error err;
        again.len = 0;
        if (record_decode((RecordKind)kind, buf_str(&bytes), arena, &subject, &err) &&
            !(record_encode((RecordKind)kind, &subject, &again, &err) &&
              record_decode((RecordKind)kind, buf_str(&again), arena, &subject, &err)))
            abort();
    }
    buf_free(&bytes);
    buf_free(&again);
    arena_free(arena);
    return 0;
}
