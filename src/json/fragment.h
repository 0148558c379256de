/* JSON that another node wrote, to be copied into a reply. */
#pragma once
#include "base/str.h"

/* Whether its strings and brackets close, so that it cannot end what surrounds it. A parser would
 * cost more, and refuse a hit whose source is at the limit of depth. */
bool json_fragment_is_closed(Str json);
