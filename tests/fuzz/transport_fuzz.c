/* The input is tried as an envelope, in base64 and under it, as an error, and as a stream. */
#include "node/transport/protocol.h"
#include <glib.h>
#include <stdlib.h>

/* Whatever is accepted must be written and read again unchanged. */
static void try_error(Str bytes)
{
    Error first, second;
    if (!peer_error_read(bytes, &first))
        return;
    Buf again = {0};
    wire_put_error(&again, &first);
    if (!peer_error_read(buf_str(&again), &second) || second.shard != first.shard ||
        strcmp(error_kind_type(second.kind), error_kind_type(first.kind)) != 0 ||
        strcmp(error_kind_type(second.cause_kind), error_kind_type(first.cause_kind)) != 0 ||
        strcmp(second.reason, first.reason) != 0)
        abort();
    buf_free(&again);
}

static void try_envelope(Str value, Arena *arena)
{
    Envelope first, second;
    Error err;
    if (!envelope_read(value, arena, &first, &err))
        return;
    Buf line = {0};
    envelope_write(&first, &line);
    if (!envelope_read(str_from(line.data + strlen(PEER_ENVELOPE_HEADER ": ")), arena, &second,
                       &err) ||
        !str_equals(first.action, second.action) || first.revision != second.revision)
        abort();
    buf_free(&line);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str input = {(const char *)data, size};
    Arena *arena = arena_create(NULL);
    char *encoded = g_base64_encode(data, size);
    try_envelope(input, arena);
    try_envelope(str_from(encoded), arena);
    g_free(encoded);
    arena_free(arena);
    try_error(input);
    for (Frame frame; frame_read(&input, &frame) && frame.kind != FRAME_INCOMPLETE;)
        try_error(frame.bytes);
    return 0;
}
