/* A Transport's parts, for the files of this folder alone. */
#pragma once
#include "http/server.h"
#include "node/transport/roster.h"
#include "security/travel.h"

struct Transport {
    Arena *arena;
    TransportConfig config;
    Credentials credentials;
    Budget reserve; /* For the bodies of reserved calls. */
    Traffic traffic;
    Arrivals *arrivals;
    Roster *roster;     /* NULL on a node that can have no peers. */
    HttpServer *server; /* NULL if it opens no port, and once it has stopped. */
    Str url;
    _Atomic bool stopped;
};

/* Opens the port on which peers' calls are answered. */
HttpServer *transport_listen(Transport *transport, const char *host, Error *err);
