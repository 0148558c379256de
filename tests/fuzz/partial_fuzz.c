/* A search's partial result from another node, decoded, merged and rendered. The input's first byte
 * chooses a search, and the rest edits its real partial. */
#include "shared/edits.h"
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

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (!samples)
        prepare();
    WireReader in = wire_reader((Str){(const char *)data, size});
    const Sample *sample = &samples[wire_get_fixed(&in, 1) % wire_case_count()];
    Buf body = {0}, message = {0};
    buf_append_str(&body, str_skip(sample->message, sizeof(uint64_t)));
    edits_apply(&body, &in);
    wire_put_u64(&message, body.len);
    buf_append_str(&message, buf_str(&body));
    wire_try_bytes(&world, sample->request, buf_str(&message), sample->message);
    buf_free(&body);
    buf_free(&message);
    return 0;
}
