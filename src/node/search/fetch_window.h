/* `search.fetch.chunk_size` and `search.fetch.max_in_flight_chunks`, as they stand now. */
#pragma once
#include "fetch/chunk.h"

typedef struct Node Node;

size_t node_chunk_bytes(Node *node);
FetchWindow node_fetch_window(Node *node);
