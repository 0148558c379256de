/* A source whose documents, and whose faults, a test sets. Row N has the id `dN`. */
#pragma once
#include "connector/source.h"

enum { MEMORY_ROWS = 48, MEMORY_READERS = 3 };

typedef struct MemoryRow {
    bool exists;
    int version;      /* Of its `body`. */
    unsigned readers; /* A bit for each of `u0`, `u1`, ... */
    int64_t modified_millis;
    int64_t changed_at; /* By the source's `clock`, which cursors follow. */
    bool is_unsure, is_unreadable;
    bool is_unmappable; /* Its `n` is then no number. */
    bool is_flagged;    /* A member, for pipelines and rules to look at. */
} MemoryRow;

typedef struct MemorySource {
    MemoryRow rows[MEMORY_ROWS];
    int64_t clock;
    size_t batch_items;
    bool is_reversed;
    int id_padding; /* The least digits of N. */
    /* At this position, counted from 1, the listing fails, leaves a gap, repeats the first id, or
     * waits to be cancelled. 0 for never. */
    int fails_at, gap_at, repeats_at, stalls_at;
    void (*before_read)(void); /* Optional. */
    _Atomic int reads;
    bool took_cursor;
} MemorySource;

extern MemorySource memory_source;
extern const SourceType memory_source_type;

/* The `_allow_access_control` of these readers. */
void memory_write_readers(unsigned readers, JsonWriter *out);
