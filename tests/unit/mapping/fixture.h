/* For the mapping tests, which write JSON with apostrophes for quotes. */
#pragma once
#include "mapping/mapping.h"
#include "support/test.h"

static inline int arena_setup(void **state)
{
    *state = arena_create(NULL);
    return 0;
}

static inline int arena_teardown(void **state)
{
    arena_free(*state);
    return 0;
}

/* Terminated, and padded for the parser. */
static inline Str quoted(Arena *arena, const char *text)
{
    char *copy = arena_alloc(arena, strlen(text) + JSON_PADDING);
    for (size_t i = 0; text[i]; i++)
        copy[i] = (char)(text[i] == '\'' ? '"' : text[i]);
    return str_from(copy);
}

static inline const Json *json_of(Arena *arena, const char *text)
{
    Error err;
    const Json *json = text ? json_parse(arena, quoted(arena, text), &err) : NULL;
    assert_ok(json || !text, err);
    return json;
}

static inline void release_mapping(void *mapping)
{
    mapping_release(mapping);
}

/* The result goes with the arena. */
static inline const Mapping *merged(Arena *arena, const Mapping *base, const char *update)
{
    Error err;
    Mapping *mapping = mapping_merge(base, json_of(arena, update), NULL, &err);
    assert_ok(mapping, err);
    arena_defer(arena, release_mapping, mapping);
    return mapping;
}

static inline void assert_error(const Error *err, ErrorKind kind, const char *part)
{
    if (err->kind != kind || !(strstr(err->reason, part) || strstr(err->cause_reason, part)))
        fail_msg("expected [%s], got %s: %s (%s)", part, error_kind_type(err->kind), err->reason,
                 err->cause_reason);
}
