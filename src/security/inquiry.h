/* What callers may ask about their own privileges. Each writes a whole reply. */
#pragma once
#include "base/task.h"
#include "security/caller.h"
#include "json/writer.h"

/* `_has_privileges`, for the task's caller. */
bool privileges_write_held(const Json *question, const ClusterState *state, Task *task,
                           JsonWriter *out, Error *err);
/* `_security/user/_privileges` */
bool privileges_write_own(const Caller *caller, JsonWriter *out, Error *err);
/* `_security/privilege/_builtin` */
void privileges_write_builtin(Arena *arena, JsonWriter *out);
/* Inside an open object: the member `cluster` or `index`, with the privileges that meet `need`. */
void privileges_put_meeting(Need need, JsonWriter *out);
