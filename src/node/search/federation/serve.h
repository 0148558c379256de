/* A cluster's side of a search across clusters: the ordinary fan-out, without the finish. */
#pragma once
#include "node/transport/transport.h"

extern const PeerAction federated_search_action;
