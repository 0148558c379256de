/* One field of a write buffer: append-only logs, which are inverted only when it is written. A
 * value costs its key, or the four bytes of its term's number; what is regular about documents and
 * positions costs nothing. */
#pragma once
#include "segment/build/output.h"
#include "segment/build/term_table.h"
#include "segment/chunk_log.h"

/* A document's values end before this index. */
typedef struct DocEnd {
    uint32_t doc, end;
} DocEnd;

/* A token whose position is not one above that of the token before it (or 0, if it is the first of
 * its document). */
typedef struct PositionJump {
    uint32_t token, position;
} PositionJump;

typedef struct FieldBuffer {
    FieldSchema schema;
    uint32_t value_count;
    uint32_t regular_docs; /* The documents below this have one value each. */
    Buf doc_ends;          /* A DocEnd for each other document that has the field. */
    Buf keys;              /* An int64 for each value of a number column. */
    ChunkLog tokens;       /* A term's number for each value that has one. */
    Buf jumps;             /* PositionJump. */
    uint32_t last_doc, next_position;
    uint32_t highest_position;
    TermTable terms;
    /* Terms that came a few at a time, each after its uint32 length. They are numbered together, so
     * that their cache misses overlap. */
    Buf waiting;
    uint32_t waiting_count;
} FieldBuffer;

/* Memory is charged to `budget`. */
FieldBuffer *field_buffer_create(const FieldSchema *schema, Budget *budget);
void field_buffer_free(FieldBuffer *field);
/* Documents never descend. */
void field_buffer_add(FieldBuffer *field, uint32_t doc, const FieldValue *values, size_t count);

/* Before either of the two below. */
void field_buffer_settle(FieldBuffer *field);

typedef struct Arrangement Arrangement;

/* Both leave the buffer as it is. The first gives the column's values, by the old numbers. */
void field_buffer_scan(const FieldBuffer *field, ValueSink sink);
void field_buffer_write(const FieldBuffer *field, const Arrangement *arrangement,
                        SegmentOutput *output);
