/* What a host may forbid: work beyond an allowance that spans its scripts, and changes. */
#pragma once
#include "script/host.h"

/* From now on. A step is about one operation, or 16 bytes read or made. */
void script_host_allow(ScriptRun *host, uint64_t steps, size_t bytes);
/* Counts the host's own work. Once either allowance is used up, it fails every time. */
bool script_host_spend(ScriptRun *host, uint64_t steps, Error *err);
/* For a look at each byte of a string, or each element of a list. */
bool script_host_spend_on(ScriptRun *host, ScriptValue value, Error *err);

/* Between these two, what scripts change in the host's values is noted. The second undoes that, and
 * returns whether there was anything to undo. */
void script_host_protect(ScriptRun *host);
bool script_host_restore(ScriptRun *host);
