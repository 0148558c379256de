/* The settings `require.*`, `include.*` and `exclude.*`, which choose nodes by what they are. */
#pragma once
#include "cluster/members.h"

typedef enum FilterKind { FILTER_REQUIRE, FILTER_INCLUDE, FILTER_EXCLUDE } FilterKind;

typedef struct Filter {
    FilterKind kind;
    Str attribute;
    const SettingEntry *entry; /* Its value has patterns, comma-separated. */
} Filter;

typedef VEC(Filter) Filters;

/* Those under `prefix`. They point into `settings`. */
Filters filters_read(const Settings *settings, Str prefix, Arena *arena);
/* Refuses a built-in attribute that there is not. */
bool filters_check(const Settings *settings, Str prefix, Error *err);
/* A filter that keeps copies off the node; NULL if none does. */
const Filter *filters_refusal(const Filters *filters, const Member *member);
