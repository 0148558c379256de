/* A cron expression. Its times must rise, and each must be found again from just before it. */
#include "codec/date/cron.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Cron cron;
    Error err;
    if (!cron_parse((Str){(const char *)data, size}, &cron, &err))
        return 0;
    int64_t after = 1700000000123;
    for (int round = 0; round < 3; round++) {
        int64_t next = cron_next(&cron, after);
        if (next == INT64_MAX)
            break;
        if (next <= after || cron_next(&cron, next - 1) != next)
            abort();
        after = next;
    }
    return 0;
}
