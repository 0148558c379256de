/* From Java's notation for regular expressions to PCRE2's. */
#pragma once
#include "base/buf.h"

/* Appends to `out`. Faults of syntax are left for PCRE2 to describe. */
void regex_translate(Str pattern, Buf *out);
