/* Any pattern is refused as bad input, or compiles. The first byte picks the options. */
#include "codec/pattern/regexp.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size == 0)
        return 0;
    Arena *arena = arena_create(NULL);
    Str pattern = {(const char *)data + 1, size - 1};
    Error err;
    const Automaton *automaton =
        regexp_compile(arena, pattern, (RegexpOptions){data[0], data[0] & 0x80, 500}, &err);
    size_t read;
    if (automaton)
        automaton_run(automaton, pattern, &read);
    else if (err.kind != ERR_ILLEGAL_ARGUMENT)
        abort();
    arena_free(arena);
    return 0;
}
