/* The connections of a server at one moment. */
#pragma once
#include "base/vec.h"

typedef struct HttpServer HttpServer;

typedef struct HttpClientInfo {
    int64_t id; /* From 1, in the order of opening. */
    int64_t opened_millis;
} HttpClientInfo;

typedef struct HttpCensus {
    int64_t open, active, opened;
    VEC(HttpClientInfo) clients;
} HttpCensus;

/* Without an arena, it lists no clients. */
HttpCensus http_server_census(const HttpServer *server, Arena *arena);
