/* One sort key within one segment, as ranks: int64s of which the lowest comes first, whatever the
 * key's type and direction. Ranks of terms mean nothing outside their segment. */
#pragma once
#include "collect/sort.h"
#include "segment/terms/run.h"

typedef struct Ranker {
    const BoundKey *key;
    Arena *arena;
    const ViewSegment *segment;
    const Column *column; /* NULL when no document here has a value. */
    const Terms *terms;
    TermRun run; /* Those of the terms that are the field's. */
    ColumnReader *reader;
    TermsCursor *cursor;
    NestedValues *nested;      /* If set, the column is of a level below the segment. */
    struct ScriptKeys *script; /* If set, it gives the keys. */
    int64_t missing;
    /* A document's rank follows from one of its stored keys, so block bounds hold for ranks. */
    bool follows_keys;
} Ranker;

void ranker_init(Ranker *ranker, const BoundKey *key, Arena *arena);
void ranker_enter_segment(Ranker *ranker, const ViewSegment *segment);

/* Whether its ranks hold only within the window that ranker_enter_window was last given. */
bool ranker_is_windowed(const Ranker *ranker);
/* May drop the documents that sort after `worst`, if that is given. */
void ranker_enter_window(Ranker *ranker, uint32_t window, WindowBits *docs, const float *scores,
                         const SortValue *worst);

/* A rank for each document of the batch. `scores` go by offset, and only a score key reads them. */
void ranker_read(Ranker *ranker, const DocBatch *batch, const float *scores, int64_t *ranks);
/* Bounds on the ranks in a window, or in the whole segment for NO_WINDOW. */
KeyRange ranker_bounds(const Ranker *ranker, uint32_t window);
/* Drops documents whose rank is outside `ranks`, where that is cheaper than reading them. */
void ranker_narrow(Ranker *ranker, uint32_t window, KeyRange ranks, WindowBits *docs);

/* Whether documents that a segment keeps in the order of `key` are in the order of their ranks. */
bool ranker_follows_order(const Ranker *ranker, const OrderKey *key);

int64_t ranker_rank_of(Ranker *ranker, const SortValue *value);
/* For a value of any index, which may have no rank here. */
int64_t ranker_rank_at_or_before(Ranker *ranker, const SortValue *value, bool *is_exact);
/* Of a rank that ranker_read gave. A term is copied to the arena. */
SortValue ranker_value_of(Ranker *ranker, int64_t rank);

/* The key that stands for a document's ascending keys. */
int64_t sort_mode_choose(SortMode mode, ValueKind kind, const int64_t *keys, uint32_t count);

static inline int64_t rank_of_score(float score, bool descending)
{
    return key_from_double(score) ^ -(int64_t)descending;
}
