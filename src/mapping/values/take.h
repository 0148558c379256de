#pragma once
#include "base/str.h"

/* Drops `c` from the front of `rest`, if it is there. */
static inline bool take_char(Str *rest, char c)
{
    bool found = rest->len && rest->ptr[0] == c;
    *rest = str_skip(*rest, found);
    return found;
}
