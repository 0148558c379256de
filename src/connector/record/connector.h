/* The record of a connector. Its `internal` member holds:
 *
 *   sealed           its secrets, by field
 *   epoch            new whenever a cursor or a checkpoint would no longer hold
 *   scheduled_until  by job type, the time up to which its schedule has been served */
#pragma once
#include "connector/record/store.h"
#include "connector/source.h"

/* NULL, with ERR_NOT_FOUND, if there is none or it is marked as deleted. */
const Json *connector_find(const ClusterState *state, Str id, Error *err);
/* NULL if an outside service runs its jobs. */
const SourceType *connector_source(const Json *connector);

/* A new record with every default. */
Draft connector_blank(Arena *arena, Str id);
/* Forgets the configuration, as befits the service type that it has now. */
void connector_reset_configuration(Draft *connector);
/* Checks it, and drops a cursor that the edits have outdated. */
bool connector_settle(Records *records, Draft *connector, Error *err);
/* Settles it first. */
bool connector_save(Records *records, Draft *connector, Error *err);
/* A sync runs as the server, so whoever shapes or starts one must be allowed to do its writes. */
bool connector_authorize(const ClusterState *state, const Json *connector, Error *err);
