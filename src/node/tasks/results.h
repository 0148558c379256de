/* The outcomes of background tasks. Each is a document of the hidden index `.tasks`, under the
 * task's id, until a user deletes it. */
#pragma once
#include "node/index/index.h"
#include "json/writer.h"

/* Durably stores the listed task `id` with its `response`, or else its `failure`. */
void task_result_store(Node *node, int64_t id, Str response, const Error *failure);
/* Writes the stored object, or fails with ERR_NOT_FOUND, as it does for another caller's. */
bool task_result_write(Node *node, Str id, Arena *arena, JsonWriter *out, Error *err);
