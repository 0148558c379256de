/* Replies of a server that speaks Elasticsearch's API. */
#pragma once
#include "http/client.h"
#include "json/json.h"

/* The JSON of a successful reply, which points into its body. Any other fails with what the server
 * said. */
const Json *reply_read(Arena *arena, HttpReply reply, Error *err);
/* The reasons in an `error` member, outermost first. */
Str reply_error_text(Arena *arena, const Json *error);
/* The exact number of a search's matches. Fails if it timed out or a shard did not take part. */
bool reply_read_total(Arena *arena, const Json *search, int64_t *total, Error *err);
