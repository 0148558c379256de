/* The text of a file, whose kind is told by the end of its name. Any thread may call these. */
#pragma once
#include "base/task.h"
#include "json/writer.h"

/* The limits for one file, and for the text that comes of it. */
enum { EXTRACT_MAX_BYTES = 32 << 20, EXTRACT_MAX_SECONDS = 60 };

/* Whether a file of this name, or path, is worth downloading. Others are indexed without a body. */
bool extract_wants(Str name);
/* Fails, naming the limit, for a wanted file that is too large. Ask before downloading. */
bool extract_check_size(uint64_t size, Error *err);
/* Writes `body`, and `title` if the content gives one, into an open object. Writes nothing for a
 * name that is not wanted, or on failure. It may wait for a child process, so hold no CPU slot. */
bool extract_members(Str name, Str content, bool reduces_whitespace, Task *task, Arena *scratch,
                     JsonWriter *out, Error *err);
