/* One end of a migration, as JSON calls. One thread uses it at a time. */
#pragma once
#include "cli/command.h"
#include "http/client.h"
#include "json/json.h"

typedef enum Side { SIDE_SOURCE, SIDE_TARGET } Side;

typedef struct Endpoint {
    HttpClient *client;
    Side side;
    int status; /* Of the last call; 0 if it got no reply. */
} Endpoint;

/* It goes with the command's arena. NULL on failure. */
Endpoint *endpoint_open(const Arguments *arguments, Side side, Error *err);
/* The successful reply, in `arena`. An error is in the server's words: see endpoint_blame. */
const Json *endpoint_ask(Endpoint *endpoint, const char *method, Str target, Str body, Arena *arena,
                         Error *err);
/* Says which end failed, and at what. Returns false. */
bool endpoint_blame(const Endpoint *endpoint, Str doing, Error *err);
/* Both of those. */
const Json *endpoint_call(Endpoint *endpoint, const char *method, Str target, Str body,
                          Arena *arena, Error *err);
/* A GET whose 404 is no failure, and leaves `found` NULL. */
bool endpoint_find(Endpoint *endpoint, Str target, Arena *arena, const Json **found, Error *err);
/* Of the last call. Each server and version refuses an API that it lacks in another way. */
bool endpoint_lacks_api(const Endpoint *endpoint);
