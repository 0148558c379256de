#pragma once
#include "rest/call.h"

/* Replies with `err`, and with the processor and the option that are at fault if a pipeline did not
 * compile in the call's arena. A handler returns its result. */
bool refuse_pipeline(RestCall *call, const Error *err);
