/* Floating-point numbers to and from text, exactly. */
#pragma once
#include "base/str.h"

enum { NUMBER_TEXT_MAX = 32 };

/* The shortest text that reads back the same, laid out as Java does: 1.0, 1.0E7, NaN, -Infinity.
 * They return its length and do not terminate it. */
size_t number_format_double(double value, char out[NUMBER_TEXT_MAX]);
size_t number_format_float(float value, char out[NUMBER_TEXT_MAX]);
size_t number_format_int(int64_t value, char out[NUMBER_TEXT_MAX]);

/* The whole of `text`, correctly rounded. Too large a magnitude gives an infinity. */
bool number_parse_double(Str text, double *value);
bool number_parse_float(Str text, float *value);
