/* A write buffer: takes documents in memory and turns them into a segment, in the same order
 * unless it is told to sort or they are the points of a time series. One thread uses it at a time.
 */
#pragma once
#include "segment/segment.h"
#include "segment/source/writer.h"

typedef struct SegmentBuilder SegmentBuilder;

/* Cheap, because a refresh may follow each write. */
SegmentBuilder *segment_builder_create(SourceCodec *codec);
void segment_builder_free(SegmentBuilder *builder);
/* Borrows `order`. */
void segment_builder_sort(SegmentBuilder *builder, SegmentOrder order);
/* Copies all that it needs, schemas included, and returns the document's number. */
uint32_t segment_builder_add(SegmentBuilder *builder, const Document *document);
void segment_builder_stamp(SegmentBuilder *builder, uint32_t doc, DocStamp stamp);
uint32_t segment_builder_doc_count(const SegmentBuilder *builder);
size_t segment_builder_memory(const SegmentBuilder *builder);
/* Writes to `path` without syncing, or to memory if that is NULL. Needs at least one document.
 * After a failure it may be called again; after success the builder can only be freed. */
Segment *segment_builder_finish(SegmentBuilder *builder, const char *path, Error *err);
/* After finishing: each document's number in the segment, which the caller frees. NULL if all kept
 * the numbers that they were given. */
uint32_t *segment_builder_take_numbers(SegmentBuilder *builder);
