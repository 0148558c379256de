/* The named patterns that every grok processor knows. */
#pragma once
#include "base/error.h"

typedef struct NamedPattern {
    const char *name;
    const char *plain; /* NULL if it exists only with ECS. */
    const char *ecs;   /* NULL if it is the same. */
} NamedPattern;

const NamedPattern *grok_bank(size_t *count);
/* NULL when there is none in that mode. */
const char *named_pattern_text(const NamedPattern *pattern, bool ecs);
/* Reads a value of `ecs_compatibility`. Absence is `disabled`. */
bool grok_read_ecs_mode(Str mode, bool *ecs, Error *err);
