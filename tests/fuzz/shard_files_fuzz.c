/* A manifest, and an operation of the log. */
#include "shard/manifest.h"
#include "shard/operation.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str bytes = {(const char *)data, size};
    Arena *arena = arena_create(NULL);
    Manifest manifest;
    Operation operation;
    Error err;
    manifest_decode(bytes, arena, &manifest, &err);
    operation_decode(bytes, &operation, &err);
    arena_free(arena);
    return 0;
}
