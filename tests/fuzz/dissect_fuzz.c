/* Two lines: a dissect pattern and a text. */
#include "ingest/patterns/dissect.h"
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, pattern = STR("");
    str_split_next(&text, '\n', &pattern);
    Arena *arena = arena_create(NULL);
    Dissect dissect = {0};
    Error err;
    if (dissect_compile(&dissect, pattern, arena, &err)) {
        Str *values = arena_array(arena, Str, dissect.keys.len);
        bool matched = dissect_match(&dissect, text, values);
        const char *end = text.ptr;
        for (size_t i = 0; matched && i < dissect.keys.len; i++) {
            if (values[i].ptr < end || values[i].ptr + values[i].len > text.ptr + text.len)
                abort();
            end = values[i].ptr + values[i].len;
        }
        VEC_FOR_EACH(field, &dissect.fields)
            if (field->parts.len == 0 || field->parts.items[0] >= dissect.keys.len)
                abort();
    }
    arena_free(arena);
    return 0;
}
