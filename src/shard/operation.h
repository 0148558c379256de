/* A write as the log stores it.
 *
 *   operation = varint kind, varint seq_no, varint that less the stamp's,
 *               varint primary_term, varint version, string id, string routing,
 *               varint owner, u64 fingerprint (unless the owner is 0), string source */
#pragma once
#include "base/buf.h"
#include "segment/schema.h"

typedef enum OperationKind {
    OPERATION_INDEX,
    OPERATION_APPEND, /* Indexes under an id that no document has had, so needs no look-up. */
    OPERATION_DELETE,
} OperationKind;

typedef struct Operation {
    OperationKind kind;
    int64_t seq_no; /* Its place in the log. Only a new point's stamp may have a lower one. */
    DocStamp stamp;
    Document document; /* Its fields are not stored. */
} Operation;

void operation_encode(const Operation *operation, Buf *out);
/* The result points into `bytes`, and its source ends where they do. */
bool operation_decode(Str bytes, Operation *operation, Error *err);
