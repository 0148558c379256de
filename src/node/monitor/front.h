/* The server that clients call, for the reports on this node. It starts after the node and stops
 * before it, while other nodes may be asking. */
#pragma once
#include "http/census.h"

/* NULL before the server stops. */
void front_set(const HttpServer *server);
/* Both are empty while there is none. */
HttpCensus front_census(Arena *arena);
Str front_url(Arena *arena);
