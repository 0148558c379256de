/* Some terms of one field in one segment, and the cheapest way to the documents that have any of
 * them: their postings, or a scan of the field's column. */
#pragma once
#include "query/weight/weight.h"

typedef VEC(KeyRange) KeyRangeList;

/* A walk of the dictionary checks its task this often. */
enum { TERMS_PER_CHECK = 256 };

typedef struct Selection {
    Arena *arena;
    Task *task;
    const ViewSegment *segment;
    const SegmentField *field;
    TermsCursor *cursor; /* For anyone's use. */
    KeyRangeList ordinals;
    uint64_t term_count;
    /* The terms themselves, unless reading their postings is known to cost more than `budget`. */
    VEC(TermInfo) terms;
    uint64_t doc_freq_sum;
    uint64_t budget;
    bool too_costly;
    /* Single terms wait here, to be looked up together. */
    Str waiting[TERMS_FIND_MAX];
    size_t waiting_count;
} Selection;

/* The field must have terms. Without `can_scan`, postings are used whatever they cost. */
Selection selection_start(const Weight *weight, const ViewSegment *segment,
                          const SegmentField *field, bool can_scan, Arena *arena);
/* Terms may come in any order, and more than once. */
void selection_add_term(Selection *selection, const TermInfo *info);
/* The range's terms must stay until selection_end_ranges, which follows the last one. */
bool selection_add_range(Selection *selection, TermRange range, Error *err);
void selection_end_ranges(Selection *selection);
/* The ordinals of a range's terms. Moves the cursor. */
KeyRange selection_ordinals_of(Selection *selection, TermRange range);
/* What reading the postings of so many terms is likely to cost, in scanned windows. */
uint64_t selection_cost_in_windows(const Selection *selection, uint64_t term_count);

/* Unless too_costly. */
Matcher *selection_open_postings(Selection *selection, Workspace *workspace, Error *err);
/* For a field whose column, if it can be scanned, holds ordinals. */
Matcher *selection_open(Selection *selection, Workspace *workspace, Error *err);

/* Sorts the ranges, drops the empty ones and joins those that touch. */
void key_ranges_normalize(KeyRangeList *ranges);
