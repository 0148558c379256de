/* Media types: what a request may send, and what its reply is labelled. */
#pragma once
#include "http/server.h"

/* Refuses a body that is not JSON or NDJSON. A browser cannot send those to another site unasked.
 */
bool media_check_body(const HttpRequest *request, Error *err);
/* Refuses a client that takes only encodings that Trawl lacks. */
bool media_check_accept(const HttpRequest *request, Error *err);
/* The Content-Type of a JSON reply: the vendor type if the client asked for it. */
const char *media_json_type(const HttpRequest *request);
/* Whether the client takes only JSON, where plain text is the default. */
bool media_prefers_json(const HttpRequest *request);
