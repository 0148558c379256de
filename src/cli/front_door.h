/* What `trawl serve` prepares before it listens, and tells its operator: TLS and the first login.
 */
#pragma once
#include "http/server.h"
#include "node/node.h"

/* `tls` is left empty for plain HTTP. */
bool front_door_prepare(Node *node, TlsIdentity *tls, Error *err);
/* Where clients that discover nodes are told to call this one. */
const char *front_door_published_url(Node *node, const HttpServer *server);
