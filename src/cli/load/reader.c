#include "cli/load/reader.h"
#include "base/buf.h"

bool reader_check_size(size_t bytes, size_t line, Error *err)
{
    return bytes <= RECORD_MAX_BYTES ||
           error_set(
               err, ERR_TOO_LARGE,
               "line %zu: the record is larger than %d MB; is a quote or a bracket left open?",
               line, RECORD_MAX_BYTES >> 20);
}

void reader_release_buf(void *buf)
{
    buf_free(buf);
}
