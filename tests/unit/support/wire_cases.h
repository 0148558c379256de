/* Searches whose partials between them hold every kind of state, and a way to feed the decoder. */
#pragma once
#include "support/search_world.h"

size_t wire_case_count(void);
/* A body for world_request. */
Str wire_case_body(size_t number, Arena *arena);
/* Whether some of its shards are meant to fail, in a world that is not mixed. */
bool wire_case_fails(size_t number);

/* Searches the parts in `members`, a bit for each, and merges them as their node would. */
SearchPartial wire_search_node(World *world, const SearchRequest *request, unsigned members,
                               Arena *arena);
/* The same, encoded. Nothing but the result is left in `arena`. */
Str wire_encode_node(World *world, Str body, unsigned members, Arena *arena);
/* Decodes `suspect`, and if that works renders it alone and merged with `sound`. False if the
 * decoder refused it. */
bool wire_try_bytes(World *world, const SearchRequest *request, Str suspect, Str sound);
