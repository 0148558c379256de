#include "base/memory.h"
#include "shard/file_names.h"
#include "shard/operation.h"
#include "shard/replica/files.h"
#include "shard/wal.h"
#include <inttypes.h>

typedef struct Rewind {
    int64_t seq_no;
    uint64_t kept_bytes;
} Rewind;

static bool measure_record(void *context, Str payload, Error *err)
{
    Rewind *rewind = context;
    Operation operation;
    if (!operation_decode(payload, &operation, err))
        return false;
    if (operation.seq_no <= rewind->seq_no)
        rewind->kept_bytes += WAL_FRAME_BYTES + payload.len;
    return true;
}

static bool rewind_generation(const char *folder, uint64_t generation, int64_t seq_no, Error *err)
{
    char *path = numbered_file_path(folder, LOG_PREFIX, generation);
    Rewind rewind = {seq_no, WAL_FIRST_OFFSET};
    Wal *wal = wal_recover(path, generation, measure_record, &rewind, err);
    bool ok = wal && (rewind.kept_bytes == wal_end(wal) || wal_cut(wal, rewind.kept_bytes, err));
    wal_release(wal);
    free(path);
    return ok;
}

bool shard_rewind(const char *path, int64_t seq_no, Error *err)
{
    Arena *arena = arena_create(NULL);
    Manifest manifest;
    StrList names = {0};
    bool ok = manifest_read(path, arena, &manifest, err) && folder_list(path, arena, &names, err) &&
              (manifest.max_seq_no <= seq_no ||
               error_set(err, ERR_NOT_FOUND, "operation [%" PRId64 "] has left the log", seq_no));
    uint64_t last = 0, generation;
    VEC_FOR_EACH(name, &names)
        if (numbered_file_parse(*name, LOG_PREFIX, &generation))
            last = MAX(last, generation);
    /* From the end, so that a crash leaves no gap. */
    for (generation = last; ok && generation >= MAX(manifest.log_generation, 1); generation--)
        ok = rewind_generation(path, generation, seq_no, err);
    arena_free(arena);
    return ok;
}

bool shard_rename_copy(const char *path, Str copy_id, Error *err)
{
    Arena *arena = arena_create(NULL);
    Manifest manifest;
    bool ok = manifest_read(path, arena, &manifest, err);
    if (ok && !str_equals(manifest.copy_id, copy_id)) {
        manifest.copy_id = copy_id;
        ok = manifest_write(&manifest, path, err);
    }
    arena_free(arena);
    return ok;
}
