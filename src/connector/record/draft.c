#include "connector/record/draft.h"
#include "base/vec.h"
#include <inttypes.h>
#include <stdlib.h>

Draft draft_of(Arena *arena, const Json *object)
{
    Draft draft = {.arena = arena};
    draft_merge(&draft, object);
    return draft;
}

Draft draft_within(const Draft *draft, const char *key)
{
    return draft_of(draft->arena, draft_get(draft, key));
}

const Json *draft_get(const Draft *draft, const char *key)
{
    return str_map_get(&draft->members, str_from(key));
}

void draft_put(Draft *draft, Str key, const Json *value)
{
    str_map_put(draft->arena, &draft->members, key, (void *)value);
}

void draft_set(Draft *draft, const char *key, const Json *value)
{
    draft_put(draft, str_from(key), value);
}

static void set_scalar(Draft *draft, const char *key, Json value)
{
    value.span = 1;
    draft_set(draft, key, arena_copy(draft->arena, &value, sizeof value));
}

void draft_set_str(Draft *draft, const char *key, Str text)
{
    set_scalar(draft, key,
               text.ptr ? json_of_string(STR_NONE, text) : (Json){JSON_NULL, .text = STR("null")});
}

void draft_set_text(Draft *draft, const char *key, const char *text)
{
    draft_set_str(draft, key, str_from(text));
}

void draft_set_int(Draft *draft, const char *key, int64_t value)
{
    Str text = arena_format(draft->arena, "%" PRId64, value);
    set_scalar(draft, key, (Json){JSON_INT, .text = text, .integer = value});
}

void draft_set_bool(Draft *draft, const char *key, bool value)
{
    set_scalar(draft, key,
               (Json){JSON_BOOL, .text = value ? STR("true") : STR("false"), .boolean = value});
}

void draft_nest(Draft *draft, const char *key, const Draft *inner)
{
    draft_set(draft, key, draft_finish(inner));
}

void draft_merge(Draft *draft, const Json *object)
{
    if (object && object->type == JSON_OBJECT)
        JSON_FOR_EACH(member, object)
            draft_put(draft, member->key, member);
}

void draft_write(const Draft *draft, const char *hidden, JsonWriter *out)
{
    json_begin_object(out);
    VEC_FOR_EACH(member, &draft->members) {
        if (!member->value || (hidden && str_is(member->key, hidden)))
            continue;
        json_key_str(out, member->key);
        json_value(out, member->value);
    }
    json_end_object(out);
}

const Json *draft_finish(const Draft *draft)
{
    JsonWriter out = {0};
    draft_write(draft, NULL, &out);
    return json_known_from_writer(draft->arena, &out);
}

const Json *json_known(Arena *arena, const char *text)
{
    JsonWriter out = {0};
    json_raw(&out, str_from(text));
    return json_known_from_writer(arena, &out);
}

static void free_arena(void *arena)
{
    arena_free(arena);
}

/* The parser would refuse what a budget cannot hold. Records are of a bounded size. */
const Json *json_known_from_writer(Arena *arena, JsonWriter *out)
{
    Arena *unbudgeted = arena;
    if (arena_budget(arena)) {
        unbudgeted = arena_create(NULL);
        arena_defer(arena, free_arena, unbudgeted);
    }
    Error err;
    const Json *value = json_from_writer(unbudgeted, out, &err);
    if (!value)
        abort();
    return value;
}
