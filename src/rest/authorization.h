/* Whether a call's caller may take its route. */
#pragma once
#include "rest/call.h"

/* Also refuses a name in the parameter `index`, whatever the handler does with it. */
bool authorize_route(const RestCall *call, const Route *route, Error *err);
