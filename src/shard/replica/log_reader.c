#include "shard/replica/log_reader.h"
#include "base/memory.h"
#include "shard/state.h"
#include <inttypes.h>

struct LogReader {
    Shard *shard;
    Wal *wal; /* NULL while there is nothing to read, so that a trimmed file can go. */
    uint64_t generation, offset;
    int64_t next_seq_no;
    Buf *run;
};

static bool report_gone(int64_t seq_no, Error *err)
{
    return error_set(err, ERR_NOT_FOUND, "the log no longer has operation [%" PRId64 "]", seq_no);
}

/* The newest generation that begins no later than the reader. */
static bool seek(LogReader *reader, uint64_t first_generation, Error *err)
{
    for (uint64_t generation = wal_generation(reader->wal);; generation--) {
        LogSummary summary;
        if (!log_summarize(reader->wal, &summary, err))
            return false;
        if (summary.first_seq_no <= reader->next_seq_no)
            return true;
        wal_release(reader->wal);
        reader->wal = generation > first_generation
                          ? shard_open_log(reader->shard, generation - 1, err)
                          : NULL;
        if (!reader->wal)
            return report_gone(reader->next_seq_no, err);
    }
}

static void rest(LogReader *reader)
{
    reader->generation = wal_generation(reader->wal);
    wal_release(reader->wal);
    reader->wal = NULL;
}

static bool resume(LogReader *reader, Error *err)
{
    Shard *shard = reader->shard;
    shard_lock(shard);
    reader->wal = wal_retain(shard->wal);
    bool is_at_end = reader->next_seq_no > shard->max_seq_no;
    bool is_placed = is_at_end || wal_generation(reader->wal) == reader->generation;
    reader->offset = is_at_end   ? wal_end(shard->wal)
                     : is_placed ? reader->offset
                                 : WAL_FIRST_OFFSET;
    uint64_t first_generation = shard->first_log_generation;
    shard_unlock(shard);
    return is_placed || seek(reader, first_generation, err);
}

LogReader *log_reader_open(Shard *shard, int64_t first_seq_no, Error *err)
{
    LogReader *reader = memory_new(LogReader);
    *reader = (LogReader){.shard = shard, .next_seq_no = first_seq_no};
    if (resume(reader, err)) {
        rest(reader);
        return reader;
    }
    log_reader_close(reader);
    return NULL;
}

void log_reader_close(LogReader *reader)
{
    if (!reader)
        return;
    wal_release(reader->wal);
    free(reader);
}

static bool take_record(void *context, Str payload, Error *err)
{
    LogReader *reader = context;
    Operation operation;
    if (!operation_decode(payload, &operation, err))
        return false;
    if (operation.seq_no < reader->next_seq_no)
        return true;
    if (operation.seq_no > reader->next_seq_no)
        return report_gone(reader->next_seq_no, err);
    wire_put_str(reader->run, payload);
    reader->next_seq_no++;
    return true;
}

bool log_reader_read(LogReader *reader, size_t bytes, Buf *run, Error *err)
{
    int64_t first_seq_no = reader->next_seq_no, last_seq_no = shard_position(reader->shard, NULL);
    reader->run = run;
    if (!reader->wal && !resume(reader, err))
        return false;
    while (reader->next_seq_no == first_seq_no && first_seq_no <= last_seq_no) {
        if (reader->offset < wal_end(reader->wal)) {
            if (!wal_read_run(reader->wal, &reader->offset, bytes, take_record, reader, err))
                return false;
            continue;
        }
        Wal *next = shard_open_log(reader->shard, wal_generation(reader->wal) + 1, err);
        if (!next)
            return report_gone(first_seq_no, err);
        wal_release(reader->wal);
        reader->wal = next;
        reader->offset = WAL_FIRST_OFFSET;
    }
    if (reader->next_seq_no > last_seq_no)
        rest(reader);
    return true;
}

int64_t log_reader_position(const LogReader *reader)
{
    return reader->next_seq_no - 1;
}
