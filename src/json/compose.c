#include "json/compose.h"
#include "base/vec.h"

/* Text that is not within the value's own, because it was unescaped, is copied on its own. */
static Str move_text(Arena *arena, Str text, Str from, Str to)
{
    if (!text.ptr)
        return text;
    uintptr_t at = (uintptr_t)text.ptr - (uintptr_t)from.ptr;
    bool within = at <= from.len && text.len <= from.len - at;
    return within ? (Str){to.ptr + at, text.len} : arena_copy_str(arena, text);
}

const Json *json_copy(Arena *arena, const Json *value)
{
    Json *copy = arena_copy(arena, value, value->span * sizeof *value);
    Str text = arena_copy_str(arena, value->text);
    for (size_t i = 0; i < value->span; i++) {
        copy[i].key = move_text(arena, value[i].key, value->text, text);
        copy[i].text = move_text(arena, value[i].text, value->text, text);
    }
    return copy;
}

const Json *json_from_writer(Arena *arena, JsonWriter *out, Error *err)
{
    const Json *json = json_parse(arena, buf_str(&out->buf), err);
    buf_free(&out->buf);
    return json;
}

void json_put_value(JsonWriter *out, const char *key, const Json *value)
{
    if (!value)
        return;
    json_key(out, key);
    json_value(out, value);
}

void json_put_strings(JsonWriter *out, const char *key, StrList values)
{
    json_put_array(out, key);
    VEC_FOR_EACH(value, &values)
        json_string(out, *value);
    json_end_array(out);
}
