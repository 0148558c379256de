/* A search's partial result from another node, decoded, merged and rendered. Few random bytes are
 * one, so the input chooses a search and edits its real partial:
 *
 *   input = u8 search, (u16 place, u8 bytes to drop << 4 | bytes to insert, those bytes)* */
#include "codec/wire.h"
#include "support/wire_cases.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

typedef struct Sample {
    const SearchRequest *request;
    Str message;
} Sample;

static World world;
static Sample *samples;

static void prepare(void)
{
    world_open(&world, 1, 20, true);
    Arena *arena = world.task.arena;
    samples = arena_array(arena, Sample, wire_case_count());
    for (size_t i = 0; i < wire_case_count(); i++) {
        Str body = wire_case_body(i, arena);
        samples[i] =
            (Sample){world_request(body, arena), wire_encode_node(&world, body, ~0U, arena)};
    }
}

static void apply_edit(Buf *message, WireReader *in)
{
    size_t at = wire_get_fixed(in, 2) % (message->len + 1), sizes = wire_get_fixed(in, 1);
    size_t dropped = MIN(sizes >> 4, message->len - at);
    Str inserted = wire_get_bytes(in, sizes & 15);
    buf_reserve(message, inserted.len);
    memmove(message->data + at + inserted.len, message->data + at + dropped,
            message->len - at - dropped);
    if (inserted.len)
        memcpy(message->data + at, inserted.ptr, inserted.len);
    message->len = message->len + inserted.len - dropped;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!samples)
        prepare();
    WireReader in = wire_reader((Str){(const char *)data, size});
    const Sample *sample = &samples[wire_get_fixed(&in, 1) % wire_case_count()];
    Buf body = {0}, message = {0};
    buf_append_str(&body, str_skip(sample->message, sizeof(uint64_t)));
    while (in.at < in.end)
        apply_edit(&body, &in);
    wire_put_u64(&message, body.len);
    buf_append_str(&message, buf_str(&body));
    wire_try_bytes(&world, sample->request, buf_str(&message), sample->message);
    buf_free(&body);
    buf_free(&message);
    return 0;
}
