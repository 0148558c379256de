/* The REST API of a node, on the address that its settings give. */
#pragma once
#include "http/server.h"
#include "node/node.h"

/* `tls` is empty for plain HTTP. Stop it with http_server_stop. */
HttpServer *rest_server_start(Node *node, TlsIdentity tls, Error *err);
