/* The parser, the writer and the reshaper. The first line holds filter paths, the rest is JSON. */
#include "json/reshape.h"
#include "json/writer.h"
#include <stdlib.h>

static Str reshape(Arena *arena, Str text, bool pretty, StrList paths, size_t step)
{
    JsonReshaper *shaper = json_reshaper_create(arena, pretty, paths);
    Buf out = {0};
    for (size_t at = 0; at < text.len; at += step)
        json_reshaper_feed(shaper, str_slice(text, at, MIN(at + step, text.len)), &out);
    return buf_move_to_arena(&out, arena);
}

/* Aborts unless `text` is JSON. */
static Str compact(Arena *arena, Str text)
{
    Error err;
    const Json *json = json_parse(arena, text, &err);
    if (!json)
        abort();
    JsonWriter out = {0};
    json_value(&out, json);
    return buf_move_to_arena(&out.buf, arena);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, first_line = STR_NONE;
    str_split_next(&text, '\n', &first_line);
    Arena *arena = arena_create(NULL);
    StrList paths = arena_split(arena, first_line, ',');
    Str filtered = reshape(arena, text, false, paths, size + 1);
    Error err;
    const Json *json = json_parse(arena, text, &err);
    if (json && str_equals(str_skip_bom(text), text)) {
        Str pretty = reshape(arena, text, true, (StrList){0}, 3);
        compact(arena, filtered);
        if (!str_equals(filtered, reshape(arena, text, false, paths, 1)) ||
            !str_equals(compact(arena, compact(arena, text)), compact(arena, pretty)))
            abort();
    }
    arena_free(arena);
    return 0;
}
