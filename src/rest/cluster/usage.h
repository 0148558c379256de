/* Which field types and steps of analysis the indices use, and how often. */
#pragma once
#include "rest/call.h"

/* The members `mappings` and `analysis`. */
bool rest_put_usage(RestCall *call, IndexList indices, Error *err);
