/* The node's remote clusters, following its settings. Safe from any thread. */
#pragma once
#include "base/settings.h"
#include "json/writer.h"

typedef struct Node Node;
typedef struct Remotes Remotes;

/* Checks the node's own settings, and reads the files that they name. Connects to nothing. */
Remotes *remotes_create(Node *node, Error *err);
/* `settings` are all of the node's as they now stand. Waits for no connection. */
void remotes_configure(Remotes *remotes, const Settings *settings);
/* Returns once each has had its first attempt to connect. Gives up the CPU slot meanwhile. */
void remotes_await_first_attempts(Node *node);
/* Ends all calls to them, now and later. */
void remotes_interrupt(Remotes *remotes);
/* No request may be running. */
void remotes_free(Remotes *remotes);

/* The reply of `_remote/info`. */
void remotes_write_info(Node *node, Arena *arena, JsonWriter *out);
