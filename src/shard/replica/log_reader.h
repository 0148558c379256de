/* Reads a shard's log from some operation on, across its generations, while it is written. */
#pragma once
#include "shard/shard.h"

typedef struct LogReader LogReader;

/* Fails with ERR_NOT_FOUND if the log no longer has `first_seq_no`. It may be the next to come. */
LogReader *log_reader_open(Shard *shard, int64_t first_seq_no, Error *err);
void log_reader_close(LogReader *reader);
/* Appends a run of about `bytes` at most, and nothing if there is no more yet. */
bool log_reader_read(LogReader *reader, size_t bytes, Buf *run, Error *err);
/* The last operation that it has given. */
int64_t log_reader_position(const LogReader *reader);
