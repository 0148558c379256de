/* Ids for documents that come without one: 16 characters of a URL-safe alphabet in byte order.
 *
 *   id = milliseconds since 1970 (7), a random number for this process (6), a counter (3)
 *
 * So their text sorts by time, neighbours differ only at the end, and a clock that goes back over a
 * restart repeats none. */
#pragma once
#include "base/str.h"

enum { GENERATED_ID_LEN = 16 };

/* Returns the first of `count` consecutive serial numbers. Safe from any thread. */
uint64_t generated_ids_reserve(size_t count);
Str generated_id_format(uint64_t serial, char out[GENERATED_ID_LEN]);
