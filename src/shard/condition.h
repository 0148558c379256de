/* What must be true of a document for a write to go ahead. */
#pragma once
#include "base/error.h"
#include "segment/schema.h"

/* An id as a shard knows it. Zeroed, it is unknown. */
typedef struct DocState {
    enum { DOC_UNKNOWN, DOC_DELETED, DOC_LIVE } presence;
    DocStamp stamp;
} DocState;

typedef enum ConditionKind {
    CONDITION_NONE,
    CONDITION_ABSENT,
    CONDITION_SEQ_NO,       /* It is live, with the stamp's sequence number and term. */
    CONDITION_EXTERNAL,     /* The stamp's version is higher, and becomes the document's. */
    CONDITION_EXTERNAL_GTE, /* The same, or equal. */
} ConditionKind;

typedef struct Condition {
    ConditionKind kind;
    DocStamp stamp;
} Condition;

/* `internal` is CONDITION_NONE. */
bool version_type_parse(Str text, ConditionKind *kind, Error *err);
bool condition_holds(const Condition *condition, const DocState *state);
/* The version that a write gets. */
int64_t condition_next_version(const Condition *condition, const DocState *state);
/* Says why it does not hold, and returns false. */
bool condition_conflict(const Condition *condition, const DocState *state, Str id, Error *err);
