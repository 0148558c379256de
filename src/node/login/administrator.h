/* The password of the user `elastic`: the first one, and a new one for whoever has the data folder.
 *
 *   DATA/security/elastic.password   the first, where no terminal could show it
 *   DATA/security/reset              the hash of a new one, until the node has committed it */
#pragma once
#include "node/node.h"

typedef struct FirstPassword {
    Str password; /* Set only if this node has just made it up. */
    Str path;     /* Set if it was written to a file. */
} FirstPassword;

/* Makes the administrator if the cluster has none. A password that was given is used; one that is
 * made up goes to a file unless the caller `can_show` it. */
bool administrator_ensure(Node *node, bool can_show, Arena *arena, FirstPassword *first,
                          Error *err);

typedef struct ResetWatch ResetWatch;

/* Commits a reset that is waiting, and then each one that comes. */
ResetWatch *reset_watch_start(Node *node);
void reset_watch_stop(ResetWatch *watch);

/* From another process: leaves a new password for the node of this folder. */
bool administrator_request_reset(const char *data_path, Arena *arena, Str *password, Error *err);
bool administrator_reset_is_waiting(const char *data_path, bool *is_waiting, Error *err);
