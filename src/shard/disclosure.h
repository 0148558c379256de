/* A term dictionary counts every document of its segment. These count only the documents that a
 * restricted reader may know of, so that a word of hidden ones alone is absent. */
#pragma once
#include "segment/terms/postings.h"
#include "shard/view.h"

typedef struct TermTally {
    uint64_t documents, occurrences;
} TermTally;

/* `postings` is scratch. Where documents are hidden, a term without postings has none. */
TermTally disclosed_counts(const ViewSegment *segment, const Terms *terms, const TermInfo *info,
                           Postings *postings);
/* The same, of documents only, which is faster. It may stop once it has counted `enough`. */
uint32_t disclosed_doc_freq(const ViewSegment *segment, const Terms *terms, const TermInfo *info,
                            uint32_t enough, Postings *postings);
/* Of a whole field. Where documents are hidden, the others are taken to have the segment's average
 * length. */
TermTally disclosed_field_counts(const ViewSegment *segment, const SegmentField *field,
                                 Arena *arena);

/* The documents that have a value in the column. */
uint32_t disclosed_count_with_values(const ViewSegment *segment, const Column *column,
                                     Arena *arena);

static inline uint32_t disclosed_doc_count(const ViewSegment *segment)
{
    return segment->disclosed ? segment->disclosed_count : segment->doc_count;
}

/* A level of the same file, in which only the descendants of disclosed documents are live and
 * disclosed. */
ViewSegment disclosed_level(const ViewSegment *root, const Segment *level, Arena *arena);
bool view_conceals(const View *view);
