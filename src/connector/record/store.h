/* Connectors, their jobs and stored secrets are definitions in the metadata store. A record is what
 * the API shows, and a member `internal` that it does not. Edits are made under the cluster's lock
 * and committed as one, so a job and its connector never disagree. */
#pragma once
#include "codec/date/format.h"
#include "connector/record/draft.h"
#include "node/change.h"

#define RECORD_INTERNAL "internal"

typedef struct Records {
    Change change;
    Node *node;
    Arena *arena; /* Lasts until records_end. */
    DefinitionEdits edits;
} Records;

Records records_begin(Node *node);
/* Commits if `ok`, and returns whether all went well. */
bool records_end(Records *records, bool ok, Error *err);
/* More edits may follow. */
bool records_commit(Records *records, Error *err);

/* As last committed. */
const Definitions *records_all(const Records *records, DefinitionKind kind);
/* Each record at most once in a commit. Fails if it is too large. */
bool records_put(Records *records, DefinitionKind kind, Str id, const Draft *record, Error *err);
void records_drop(Records *records, DefinitionKind kind, Str id);
/* Refuses what a client would add, once the records of that kind take too much memory. */
bool records_check_room(const Records *records, DefinitionKind kind, const Json *body, Error *err);
/* Refuses a new record if there are too many, or its id is unfit. */
bool records_check_new(const Records *records, DefinitionKind kind, Str id, Error *err);

/* NULL, with ERR_NOT_FOUND, if there is none. */
const Json *record_find(const ClusterState *state, DefinitionKind kind, Str id, Error *err);
const Json *record_internal(const Json *record, const char *key);
Str record_new_id(Arena *arena);
void record_set_time(Draft *record, const char *key, Instant instant);
/* Sets it to the present time. */
void record_stamp(Draft *record, const char *key);
