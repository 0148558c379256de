/* A stream's lifecycle and options, and an ILM policy. */
#include "cluster/stream/policy.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Arena *arena = arena_create(NULL);
    Error err;
    const Json *json = json_parse(arena, (Str){(const char *)data, size}, &err);
    if (json) {
        Policy policy;
        StreamLifecycle lifecycle;
        const Json *accepted = lifecycle_accept(json, arena, &err), *composed = NULL;
        policy_read(json, arena, &policy, &err);
        stream_options_check(json, &err);
        /* What is accepted is stored, and must read back. */
        if (accepted && !(lifecycle_overlay(&composed, accepted, arena, &err) &&
                          lifecycle_read(composed, &lifecycle, &err)))
            abort();
    }
    arena_free(arena);
    return 0;
}
