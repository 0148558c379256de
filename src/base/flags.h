/* Sets of flags, written as names between bars. */
#pragma once
#include "base/error.h"

typedef struct NamedFlag {
    const char *name;
    unsigned bits;
} NamedFlag;

/* `known` ends with a zeroed row. Letter case does not matter. `owner` is for the error. */
bool flags_read(Str names, const NamedFlag *known, const char *owner, unsigned *flags, Error *err);
