/* One running server: its data folder, metadata, indices and budgets. */
#pragma once
#include "base/settings.h"

typedef struct Node Node;

/* Validates `settings` (copied; Elasticsearch's names), locks the data folder, starts the CPU
 * slots and opens every index. */
Node *node_start(const Settings *settings, Error *err);
/* Ends long waits, so that running requests finish soon. */
void node_interrupt(Node *node);
/* Flushes and closes everything. No request may be running. */
void node_stop(Node *node);

const Settings *node_settings(const Node *node);

/* The command line sets these, among others. */
extern const Setting setting_path_data, setting_network_host, setting_http_port,
    setting_transport_port, setting_cluster_name, setting_node_name;
