/* The reader of a scroll finds the same hits however a reply is cut. */
#include "base/hash.h"
#include "http/scroll/page_reader.h"
#include <stdlib.h>

static bool on_value(void *digest, const Json *value, Error *err UNUSED)
{
    *(uint64_t *)digest = hash_bytes(value->text.ptr, value->text.len, *(uint64_t *)digest);
    return true;
}

static uint64_t read_all(Str opening, Str text, size_t step)
{
    Arena *arena = arena_create(NULL);
    uint64_t digest = 0;
    Error err;
    PageReader *reader = page_reader_create((PageSink){on_value, on_value, &digest}, arena);
    bool ok = page_reader_feed(reader, opening, &err);
    for (size_t at = 0; ok && at < text.len; at += step)
        ok = page_reader_feed(reader, str_slice(text, at, MIN(at + step, text.len)), &err);
    digest += ok && page_reader_finish(reader, &err);
    arena_free(arena);
    return digest;
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, openings[] = {STR(""), STR("{\"hits\":{\"hits\":[")};
    for (size_t i = 0; i < COUNT_OF(openings); i++)
        if (read_all(openings[i], text, size + 1) != read_all(openings[i], text, size % 7 + 1))
            abort();
    return 0;
}
