/* Nodes and the copies of shards, as the cluster's state and the allocation APIs show them. */
#pragma once
#include "cluster/allocation/rules.h"
#include "rest/call.h"

/* The members `transport_address`, `attributes` (under that key) and `roles`. */
void rest_put_member(JsonWriter *out, const Member *member, const char *attributes_key);
/* The member `unassigned_info`, unless the copy serves. */
void rest_put_unassigned_info(RestCall *call, const IndexMeta *meta, const CopyStatus *status);
/* The members `routing_table` and `routing_nodes`. */
void rest_put_routing_table(RestCall *call, const ClusterState *state, IndexMetaList indices);
void rest_put_routing_nodes(RestCall *call, const ClusterState *state, IndexMetaList indices);
/* An array; nothing if it would be empty. */
void rest_put_rulings(JsonWriter *out, const char *key, Rulings rulings, bool with_yes);
