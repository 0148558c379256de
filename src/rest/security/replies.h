/* What the handlers of users, roles and API keys share. */
#pragma once
#include "rest/call.h"

#define SECURITY_WRITE_PARAMS "refresh"

/* The body, which may have only the space-separated `fields`. */
const Json *security_body(RestCall *call, const char *fields, Error *err);
/* NULL for one that is absent or null. */
const Json *security_member(const Json *body, const char *key);
/* `{"KEY": value}`. Returns true. */
bool security_reply_flag(RestCall *call, const char *key, bool value);
/* A role's descriptor, with Elasticsearch's defaults filled in. */
void security_write_role(JsonWriter *out, const Json *descriptor);
