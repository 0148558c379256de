/* An immutable set of documents, shared by reference count and readable from any thread.
 *
 * Readers that meet damage act as if the data were absent and mark the segment. So nothing read
 * from a segment may be trusted until segment_check has passed afterwards. */
#pragma once
#include "segment/column/column.h"
#include "segment/order.h"
#include "segment/source/source.h"
#include "segment/terms/terms.h"

typedef struct Segment Segment;

enum { SEGMENT_MAX_DOCS = INT32_MAX };

typedef struct SegmentField {
    Str name;
    const Column *column;
    /* NULL for a number field without a value index. That index's terms are key_to_term's. */
    const Terms *terms;
    PostingsDetail postings; /* As the schema asked. */
    bool value_index;        /* The terms were derived from the column. */
} SegmentField;

/* Takes over `file`, even on failure. The result has one reference. */
Segment *segment_open(SegmentFile *file, Error *err);
Segment *segment_retain(Segment *segment);
void segment_release(Segment *segment);

uint32_t segment_doc_count(const Segment *segment);
const SegmentFile *segment_file(const Segment *segment);
SegmentOrder segment_order(const Segment *segment);
const SourceStore *segment_source(const Segment *segment);
/* NULL when no document here has the field. */
const SegmentField *segment_field(const Segment *segment, Str name);
const SegmentField *segment_meta_field(const Segment *segment, MetaField field);
/* All of them, sorted by name. */
const SegmentField *segment_fields(const Segment *segment, size_t *count);
bool segment_check(const Segment *segment, Error *err);

/* The last document in `live` (NULL for all) with this id, or NO_DOC. Allocates nothing. */
uint32_t segment_find_id(const Segment *segment, Str id, const WindowBits *live);
DocStamp segment_doc_stamp(const Segment *segment, uint32_t doc);
SyncMark segment_doc_mark(const Segment *segment, uint32_t doc);
/* A document's META_ID, META_ROUTING or META_TSID, empty if it has none. Valid until `cursor`
 * moves. */
Str segment_doc_meta(const Segment *segment, uint32_t doc, MetaField field, TermsCursor *cursor);
void segment_prefetch_id(const Segment *segment, uint32_t doc, PrefetchStep step);
