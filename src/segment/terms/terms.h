/* A field's terms in byte order. A term's rank is its ordinal. */
#pragma once
#include "base/arena.h"
#include "codec/wire.h"
#include "segment/file.h"
#include "segment/schema.h"

typedef struct Terms {
    uint32_t count;
    uint32_t doc_count;    /* Documents with a term, deleted ones included. */
    uint64_t total_tokens; /* The sum of all terms' total_freq. */
    PostingsDetail detail;
    uint64_t stored_bytes; /* Of the dictionary alone. */
    uint64_t postings_bytes, positions_bytes;
    const SegmentFile *file;
    /* The rest is private. */
    uint32_t segment_docs;
    uint32_t max_len;
    uint32_t prefix_len;
    uint32_t filter_blocks;
    bool has_impacts;
    uint64_t index_at, filter_at;
    const uint8_t *_Atomic index; /* Once it is verified. */
} Terms;

/* Reads nothing from the file. False if the descriptor is nonsense. */
bool terms_open(Terms *terms, const SegmentFile *file, uint32_t segment_docs,
                WireReader *descriptor);

/* A plain value: it may be kept, and opens postings on any thread. */
typedef struct TermInfo {
    uint32_t ordinal;
    uint32_t doc_freq;
    uint64_t total_freq; /* Equals doc_freq where frequencies are not kept. */
    /* The rest is private. A term that occurs once has no list, but a document and a position. */
    uint64_t list_at, list_size;
    uint32_t doc, position;
} TermInfo;

/* An exact look-up that allocates nothing. On `_id`, a filter answers for most absent terms. */
bool terms_find(const Terms *terms, Str term, TermInfo *info);

enum { TERMS_FIND_MAX = 32 };
/* The same for up to that many terms, whose cache misses then overlap. Lists the infos of those
 * that are found, in order, and returns their number. */
size_t terms_find_many(const Terms *terms, const Str *wanted, size_t count, TermInfo *infos);

/* Serves one thread. Cheap to create. A seek a little way forward continues in the same block. */
typedef struct TermsCursor TermsCursor;

TermsCursor *terms_cursor_create(Arena *arena);
/* Puts the cursor before the first term. */
void terms_cursor_bind(TermsCursor *cursor, const Terms *terms);
/* Room for a term that is derived, valid until the cursor is bound again, as it then must be. */
char *terms_cursor_lend(TermsCursor *cursor, size_t len);
/* All three return false at the end. */
bool terms_next(TermsCursor *cursor);
bool terms_seek_ceiling(TermsCursor *cursor, Str term);
bool terms_seek_ordinal(TermsCursor *cursor, uint32_t ordinal);
/* Starts loading what that will read: where the block is or, once that has come, the block. */
void terms_prefetch(const Terms *terms, uint32_t ordinal, bool block);
/* terms_next, but free to pass over up to a block of terms whose last byte lacks bit 0 in
 * `endings`, or whose byte before that lacks bit 1. The table stays the same until the cursor is
 * bound again. */
bool terms_next_ending(TermsCursor *cursor, const uint8_t endings[256]);
/* terms_seek_ceiling from a term that is below `term`; faster over a short way. */
bool terms_seek_onward(TermsCursor *cursor, Str term);
/* The present term begins with at least so many bytes of the one before it in the dictionary. */
size_t terms_shared_len(const TermsCursor *cursor);
size_t terms_max_len(const TermsCursor *cursor);
/* Valid until the cursor moves. */
Str terms_term(const TermsCursor *cursor);
const TermInfo *terms_info(const TermsCursor *cursor);
/* The number of terms below `term`. Moves the cursor. */
uint32_t terms_rank(TermsCursor *cursor, Str term);
