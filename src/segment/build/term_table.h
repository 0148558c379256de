/* Numbers the terms of one field in a write buffer, in the order they first appear. */
#pragma once
#include "base/buf.h"

typedef struct TermSlot {
    uint32_t tag;
    uint32_t number; /* Plus one; 0 in a free slot. */
} TermSlot;

/* A term of up to 16 bytes itself, so that it is compared without its text. Otherwise its hash. */
typedef struct TermHead {
    uint64_t a, b;
} TermHead;

typedef struct TermTable {
    Buf text;
    Buf ends; /* A size_t for each term: where it ends in `text`. */
    uint32_t count;
    /* Set once look-ups are given up, because nearly all terms were new. Every term then gets a
     * new number, and sorting finds the equal ones. */
    bool append_only;
    bool always_looks_up; /* For an owner that needs equal terms to have equal numbers. */

    TermSlot *slots;
    size_t mask;
    Buf heads; /* By number, which keeps the frequent terms close together. */
    uint64_t seeds[2];
    uint64_t look_ups;
} TermTable;

/* Allocates nothing. Memory is charged to `budget`. */
void term_table_init(TermTable *table, Budget *budget);
void term_table_free(TermTable *table);
uint32_t term_table_add(TermTable *table, Str term);

enum { TERM_TABLE_BATCH = 64 };
/* The same for up to that many, whose cache misses then overlap. */
void term_table_add_many(TermTable *table, const Str *terms, size_t count, uint32_t *numbers);

static inline Str term_table_get(const TermTable *table, uint32_t number)
{
    const size_t *ends = (const size_t *)table->ends.data;
    return str_slice(buf_str(&table->text), number ? ends[number - 1] : 0, ends[number]);
}
