/* Gives a group of tests one arena, as their `*state`. */
#pragma once
#include "base/arena.h"

static inline int arena_fixture_setup(void **state)
{
    *state = arena_create(NULL);
    return 0;
}

static inline int arena_fixture_teardown(void **state)
{
    arena_free(*state);
    return 0;
}
