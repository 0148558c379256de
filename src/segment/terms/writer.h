/* Writes dictionaries with their postings in one pass, a field after another. It holds about a byte
 * for each term of the field, and one term's list without its positions. */
#pragma once
#include "segment/terms/list_writer.h"

typedef struct TermsWriter TermsWriter;

typedef struct TermsOptions {
    PostingsDetail detail;
    const uint8_t *norms;  /* By document, for impacts; NULL if all are one token long. */
    uint32_t filter_terms; /* About how many terms a filter must hold; 0 for no filter. */
} TermsOptions;

TermsWriter *terms_writer_create(SegmentWriter *out);
void terms_writer_free(TermsWriter *writer);

/* Nothing else may append to the file until the field is finished. */
void terms_writer_begin(TermsWriter *writer, TermsOptions options);
/* Adds documents to the coming term. With POSTINGS_NONE only their count is read. */
void terms_writer_add(TermsWriter *writer, PostingsChunk chunk);
/* Names that term; they ascend. False if it has no document, and so is left out. */
bool terms_writer_end_term(TermsWriter *writer, Str term);
void terms_writer_finish(TermsWriter *writer);
/* Appends what terms_open reads about the finished field, of which `doc_count` documents have a
 * term. */
void terms_writer_describe(const TermsWriter *writer, uint32_t doc_count, Buf *descriptor);
