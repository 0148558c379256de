#pragma once
#include "node/login/api_keys.h"
#include "rest/call.h"

/* Makes a key that the calling user owns, and replies with it. */
bool security_issue_key(RestCall *call, KeyDraft draft, const Json *expiration, Error *err);
