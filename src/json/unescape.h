#pragma once
#include "base/str.h"

/* Decodes what stands between the quotes of a JSON string into `out`, which has room for `raw.len`
 * bytes. Returns the length, or STR_NOT_FOUND after a bad escape. Half a surrogate pair becomes
 * U+FFFD. */
size_t json_unescape(Str raw, char *out);
