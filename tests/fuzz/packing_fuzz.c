/* Any bytes are refused or unpacked, and whatever is packed comes back. */
#include "node/transport/packing.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str input = {(const char *)data, size}, plain;
    Budget budget;
    budget_init(&budget, "fuzz", 64 << 20, NULL);
    Buf room = {.budget = &budget}, frame = {0};
    int64_t nanos;
    Error err;
    reply_unpack(input, &room, &plain, &nanos, &err);
    buf_append_str(&frame, input);
    reply_pack(&frame, true, 7000);
    if (!reply_unpack(buf_str(&frame), &room, &plain, &nanos, &err) || !str_equals(plain, input) ||
        nanos != 7000 || frame.len > size + PACKING_TRAILER_BYTES)
        abort();
    buf_free(&frame);
    buf_free(&room);
    return 0;
}
