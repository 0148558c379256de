/* A JSON object that is being edited. Members keep their order, and new ones come last. */
#pragma once
#include "base/map.h"
#include "json/compose.h"

typedef struct Draft {
    Arena *arena;
    StrMap members; /* Of Json. A removed one is NULL. */
} Draft;

/* Borrows `object`, which may be NULL. */
Draft draft_of(Arena *arena, const Json *object);
/* Of that member, or empty. Put it back with draft_nest. */
Draft draft_within(const Draft *draft, const char *key);
const Json *draft_get(const Draft *draft, const char *key);

/* These borrow their key and value. A NULL `value` removes the member. */
void draft_put(Draft *draft, Str key, const Json *value);
void draft_set(Draft *draft, const char *key, const Json *value);
/* Null if its `ptr` is NULL. */
void draft_set_str(Draft *draft, const char *key, Str text);
void draft_set_text(Draft *draft, const char *key, const char *text);
void draft_set_int(Draft *draft, const char *key, int64_t value);
void draft_set_bool(Draft *draft, const char *key, bool value);
void draft_nest(Draft *draft, const char *key, const Draft *inner);
/* Sets every member that `object`, which may be NULL, has. */
void draft_merge(Draft *draft, const Json *object);

/* Leaves out the member `hidden`, unless that is NULL. */
void draft_write(const Draft *draft, const char *hidden, JsonWriter *out);
const Json *draft_finish(const Draft *draft);

/* For JSON of our own making, whose depth is known to be within bounds. */
const Json *json_known(Arena *arena, const char *text);
const Json *json_known_from_writer(Arena *arena, JsonWriter *out);

/* These take NULL, and give nothing, 0 or false for a value of another type. */

static inline Str json_text_of(const Json *value)
{
    return value && value->type == JSON_STRING ? value->text : STR_NONE;
}

static inline int64_t json_int_of(const Json *value)
{
    return value && value->type == JSON_INT ? value->integer : 0;
}

static inline bool json_is_true(const Json *value)
{
    return value && value->type == JSON_BOOL && value->boolean;
}

static inline bool json_is_present(const Json *value)
{
    return value && value->type != JSON_NULL;
}

/* Of values that were written compactly. */
static inline bool json_is_same(const Json *a, const Json *b)
{
    return a && b ? a->type == b->type && str_equals(a->text, b->text) : a == b;
}
