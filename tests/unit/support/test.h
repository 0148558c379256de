/* What every unit test includes: cmocka, and a seeded generator for property tests. */
#pragma once
#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

#include "base/error.h"
#include "base/hash.h"

/* Fails with the error's reason. */
#define assert_ok(call, err)                         \
    do {                                             \
        if (!(call))                                 \
            fail_msg("%s: %s", #call, (err).reason); \
    } while (0)

#define assert_str_is(actual, expected)                                 \
    do {                                                                \
        Str actual_ = (actual);                                         \
        if (!str_is(actual_, expected))                                 \
            fail_msg("[%.*s] is not [%s]", STR_ARG(actual_), expected); \
    } while (0)

typedef struct Rng {
    uint64_t state;
} Rng;

static inline uint64_t rng_next(Rng *rng)
{
    return hash_mix(rng->state += 0x9e3779b97f4a7c15ULL);
}

static inline uint32_t rng_below(Rng *rng, uint32_t limit)
{
    return (uint32_t)(rng_next(rng) % limit);
}

/* A new, empty folder. temp_folder_remove deletes it and frees the path. */
char *temp_folder_create(void);
void temp_folder_remove(char *path);
