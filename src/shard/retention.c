/* The generations of the log that the manifest no longer needs stay while another copy may. */
#include "base/memory.h"
#include "shard/file_names.h"
#include "shard/state.h"

Wal *shard_open_log(Shard *shard, uint64_t generation, Error *err)
{
    shard_lock(shard);
    Wal *wal = wal_generation(shard->wal) == generation ? wal_retain(shard->wal) : NULL;
    shard_unlock(shard);
    if (wal)
        return wal;
    char *path = numbered_file_path(shard->path, LOG_PREFIX, generation);
    wal = wal_open_finished(path, generation, err);
    free(path);
    return wal;
}

bool log_summarize(const Wal *wal, LogSummary *summary, Error *err)
{
    *summary = (LogSummary){INT64_MAX, (int64_t)wal_end(wal)};
    if (summary->bytes == WAL_FIRST_OFFSET)
        return true;
    Buf payload = {0};
    Operation operation;
    bool ok = wal_read(wal, WAL_FIRST_OFFSET, &payload, err) &&
              operation_decode(buf_str(&payload), &operation, err);
    if (ok)
        summary->first_seq_no = operation.seq_no;
    buf_free(&payload);
    return ok;
}

/* Goes back from the manifest's generation for as long as a copy lacks what came before. */
static uint64_t first_kept(Shard *shard, Checkpoints checkpoints, int64_t room)
{
    uint64_t generation = shard->manifest_log_generation;
    int64_t kept_from = shard->manifest_seq_no + 1;
    for (; generation > shard->first_log_generation &&
           MIN(checkpoints.needed, checkpoints.wanted) < kept_from;
         generation--) {
        Error ignored; /* What cannot be read is of no use to keep. */
        LogSummary summary;
        Wal *wal = shard_open_log(shard, generation - 1, &ignored);
        bool readable = wal && log_summarize(wal, &summary, &ignored);
        wal_release(wal);
        if (!readable || ((room -= summary.bytes) < 0 && checkpoints.needed >= kept_from))
            break;
        kept_from = MIN(kept_from, summary.first_seq_no);
    }
    return generation;
}

void shard_trim_log(Shard *shard)
{
    shard_lock(shard);
    Checkpoints checkpoints = shard->checkpoints;
    int64_t room = shard->retention_bytes;
    shard_unlock(shard);
    uint64_t first = shard->first_log_generation, kept = first_kept(shard, checkpoints, room);
    shard_lock(shard);
    shard->first_log_generation = kept;
    shard_unlock(shard);
    for (; first < kept; first++) {
        char *path = numbered_file_path(shard->path, LOG_PREFIX, first);
        unused_file_remove(path);
        free(path);
    }
}
