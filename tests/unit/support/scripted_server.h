/* A server on loopback that answers HTTP requests with given bytes, to play a faulty peer. */
#pragma once
#include "base/errand.h"
#include "base/str.h"
#include <stdatomic.h>

typedef struct ScriptedReply {
    Str bytes;
    bool hangs_up; /* After the bytes. */
} ScriptedReply;

typedef struct ScriptedServer {
    int listener;
    char url[32];
    const ScriptedReply *replies; /* One for each request in turn; the last repeats. */
    size_t reply_count;
    _Atomic size_t requests;
    Errands errands;
} ScriptedServer;

/* Connections succeed from now on, but nothing is read until scripted_server_play. */
void scripted_server_open(ScriptedServer *server);
/* Requests must have no body. */
void scripted_server_play(ScriptedServer *server, const ScriptedReply *replies, size_t count);
/* Waits for its clients to hang up. */
void scripted_server_close(ScriptedServer *server);
