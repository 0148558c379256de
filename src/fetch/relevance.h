/* The parts of a hit that tell why it matched. */
#pragma once
#include "fetch/part.h"

extern const FetchPart matched_queries_part, explanation_part;

/* The `read` of a part whose option is a boolean: `spec` is NULL for false. */
bool fetch_read_switch(Arena *arena, const Json *member, void **spec, Error *err);
