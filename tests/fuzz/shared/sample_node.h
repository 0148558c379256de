/* A node in this process, behind its HTTP server. The index `things` has a field of each type,
 * named after it, and `series` is a time series with some of them. Calls start the node. */
#pragma once
#include "node/node.h"

/* Returns the status, or 0 if the reply is late or cut off. Aborts if it is a 500, or broken JSON.
 */
int sample_node_call(const char *method, Str target, Str body);
/* The same with fixed text, whose single quotes stand for double ones. */
int sample_node_ask(const char *method, const char *target, const char *body);
/* Writes the sample documents, as two segments and a deletion. Some may be refused. */
void sample_node_fill(const char *index);
Node *sample_node(void);
/* The next call finds a new node. */
void sample_node_stop(void);

Str sample_field_name(uint64_t choice);
