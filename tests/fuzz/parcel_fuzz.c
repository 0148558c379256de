/* The input is tried as a parcel of forwarded writes, and as the reply to one. */
#include "node/write/remote/parcel.h"
#include <stdlib.h>

static void try_item(Transfer *in)
{
    BulkItem first = {0}, second = {0};
    transfer_item(in, &first);
    if (!transfer_ok(in))
        return;
    Buf again = {0};
    transfer_item(&(Transfer){.out = &again}, &first);
    Transfer back = {.in = wire_reader(buf_str(&again)), .arena = in->arena, .err = in->err};
    transfer_item(&back, &second);
    if (!transfer_end(&back, "an item") || first.action != second.action ||
        first.condition.kind != second.condition.kind || !str_equals(first.id, second.id) ||
        !str_equals(first.body, second.body))
        abort();
    buf_free(&again);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Buf padded = {0};
    buf_append(&padded, data, size);
    Error err;
    Transfer call = {.in = wire_reader(buf_str(&padded)), .arena = arena, .err = &err};
    Transfer reply = call;
    transfer_parcel_label(&call, &(ParcelLabel){0});
    while (transfer_bytes_left(&call))
        try_item(&call);
    transfer_fate(&reply, &(ShardWork){0});
    while (transfer_bytes_left(&reply))
        transfer_outcome(&reply, &(BulkItem){0}, size % 2);
    buf_free(&padded);
    arena_free(arena);
    return 0;
}
