/* What clients do to a connector's record. */
#pragma once
#include "connector/record/shape.h"
#include "connector/record/store.h"

/* One route that changes a record. A list of them ends with a zeroed one. */
typedef struct RecordUpdate {
    const char *part; /* As in the path, such as `_name`. */
    const Shape *shape;
    /* NULL if the body's members simply replace the record's. */
    bool (*apply)(Records *records, Draft *record, const Json *body, Error *err);
} RecordUpdate;

/* The row for `part`, if the body fits it. NULL on failure. */
const RecordUpdate *record_update_find(const RecordUpdate *table, Str part, const Json *body,
                                       Error *err);
bool record_update_apply(const RecordUpdate *update, Records *records, Draft *record,
                         const Json *body, Error *err);
bool record_check_in(Records *records, Draft *record, const Json *body, Error *err);

extern const char *const job_status_names[];

/* Creates or replaces it. The body may be a whole record, as GET gives it. */
bool connector_put(Node *node, Str id, const Json *body, bool *created, Error *err);
bool connector_update(Node *node, Str id, Str part, const Json *body, Error *err);
/* The record as it would be after `bodies`, an object by part. Saves nothing. NULL on failure. */
const Json *connector_preview(Records *records, const Json *old, const Json *bodies, Error *err);
