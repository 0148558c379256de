/* The `query` and `field_security` of a role's entry: checking them, and what they come to for one
 * caller. */
#pragma once
#include "base/task.h"
#include "mapping/mask.h"
#include "security/caller.h"

/* For a role that is about to be stored. */
bool read_grant_check(ReadGrant grant, Arena *scratch, Error *err);

/* A set in which one grant has no query hides no document, and one in which a grant has no
 * `field_security` hides no field. */
bool read_limits_hide_documents(const ReadLimits *limits);
/* Appends the JSON of the query that the visible documents match, with its templates filled in. */
bool read_limits_write_query(const ReadLimits *limits, const Caller *caller, Task *task,
                             Arena *scratch, Buf *out, Error *err);
/* Empty if no field is hidden. It points into the limits. */
FieldMask read_limits_mask(const ReadLimits *limits, Arena *arena);
