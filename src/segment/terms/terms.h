/* A field's terms in byte order. A term's rank is its ordinal. */
#pragma once
#include "base/arena.h"
#include "segment/file.h"
#include "segment/schema.h"

typedef struct Terms {
    uint32_t count;
    uint32_t doc_count;    /* Documents with a term, deleted ones included. */
    uint64_t total_tokens; /* The sum of all terms' total_freq. */
    PostingsDetail detail;
    uint64_t stored_bytes, postings_bytes, positions_bytes;
    const SegmentFile *file;
} Terms;

/* A plain value: it may be kept, and opens postings on any thread. */
typedef struct TermInfo {
    uint32_t ordinal;
    uint32_t doc_freq;
    uint64_t total_freq; /* Equals doc_freq where frequencies are not kept. */
} TermInfo;

/* An exact look-up that allocates nothing. On `_id`, a filter answers for most absent terms. */
bool terms_find(const Terms *terms, Str term, TermInfo *info);

/* Serves one thread. Cheap to create. A seek a little way forward continues in the same block. */
typedef struct TermsCursor TermsCursor;

TermsCursor *terms_cursor_create(Arena *arena);
/* Puts the cursor before the first term. */
void terms_cursor_bind(TermsCursor *cursor, const Terms *terms);
/* All three return false at the end. */
bool terms_next(TermsCursor *cursor);
bool terms_seek_ceiling(TermsCursor *cursor, Str term);
bool terms_seek_ordinal(TermsCursor *cursor, uint32_t ordinal);
/* Valid until the cursor moves. */
Str terms_term(const TermsCursor *cursor);
const TermInfo *terms_info(const TermsCursor *cursor);
/* The number of terms below `term`. Moves the cursor. */
uint32_t terms_rank(TermsCursor *cursor, Str term);
