#include "cli/migrate/shape.h"

const Json *or_empty(const Json *value)
{
    static const Json empty = {.type = JSON_OBJECT, .span = 1, .text = STR_INIT("{}")};
    return value && json_is_container(value) ? value : &empty;
}

const Json *member_at(const Json *object, const char *path)
{
    for (Str rest = str_from(path), key; str_split_next(&rest, '/', &key);)
        object = json_get_str(object, key);
    return object;
}

Str text_at(const Json *object, const char *path)
{
    const Json *value = member_at(object, path);
    return value && value->type != JSON_NULL ? value->text : STR_NONE;
}

bool is_true_at(const Json *object, const char *path)
{
    return str_is(text_at(object, path), "true");
}

bool matches_any(Str name, const char *patterns)
{
    for (Str rest = str_from(patterns), pattern; str_split_next(&rest, ' ', &pattern);)
        if (str_matches_glob(name, pattern))
            return true;
    return false;
}

/* Members keep the depth that they had in a reply, and their keys stay distinct, so this parses. */
const Json *parse_written(JsonWriter *out, Arena *arena)
{
    Error impossible;
    return or_empty(json_from_writer(arena, out, &impossible));
}

static JsonWriter begin_with(const Json *object, const char *patterns, bool matching)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    if (!object || object->type != JSON_OBJECT)
        return out;
    JSON_FOR_EACH(member, object) {
        if (matches_any(member->key, patterns) != matching)
            continue;
        json_key_str(&out, member->key);
        json_value(&out, member);
    }
    return out;
}

static const Json *finish(JsonWriter out, Arena *arena)
{
    json_end_object(&out);
    return parse_written(&out, arena);
}

const Json *with_only(const Json *object, const char *patterns, Arena *arena)
{
    return finish(begin_with(object, patterns, true), arena);
}

const Json *without(const Json *object, const char *patterns, Arena *arena)
{
    return finish(begin_with(object, patterns, false), arena);
}

const Json *with_member(const Json *object, const char *key, const Json *value, Arena *arena)
{
    JsonWriter out = begin_with(object, key, false);
    json_put_value(&out, key, value);
    return finish(out, arena);
}
