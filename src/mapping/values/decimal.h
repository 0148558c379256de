/* Numbers laid out by a pattern in the notation of Java's DecimalFormat, such as `#,##0.00`. */
#pragma once
#include "base/buf.h"

bool decimal_check(Str pattern, Error *err);
/* For a checked pattern. Ties round to even. A long double holds any int64 exactly. */
void decimal_print(Str pattern, long double value, Buf *out);
/* Reads what decimal_print writes. False if `text` does not fit the pattern. */
bool decimal_parse(Str pattern, Str text, double *value);
