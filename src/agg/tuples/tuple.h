/* The key of a bucket with a value for each part of its aggregation, as bytes in the buckets'
 * order.
 *
 *   tuple = (tag, payload)*
 *   payload of a null: nothing; of a number: its key_to_term; of a term: its bytes, with a 1 after
 *   each 0, and then 0 0. A descending part's payload is inverted. */
#pragma once
#include "agg/buckets/list.h"

enum { TUPLE_PARTS_MAX = 64 };

typedef struct TuplePart {
    Agg base;
    bool descends;
} TuplePart;

typedef enum TupleTag {
    TUPLE_NULL_FIRST,
    TUPLE_LONG,
    TUPLE_REAL,
    TUPLE_TERM,
    TUPLE_NULL_LAST,
} TupleTag;

typedef struct TupleValue {
    TupleTag tag;
    int64_t key;
    Str term;
} TupleValue;

static inline bool tuple_value_is_null(TupleValue value)
{
    return value.tag == TUPLE_NULL_FIRST || value.tag == TUPLE_NULL_LAST;
}

static inline TupleTag tuple_tag_of(ValueKind kind)
{
    return value_kind_has_terms(kind) ? TUPLE_TERM
           : value_kind_is_real(kind) ? TUPLE_REAL
                                      : TUPLE_LONG;
}

/* Refuses an array of parts that is too long. */
bool tuple_check_parts(const Agg *agg, const Json *parts, Error *err);

void tuple_append(Buf *tuple, const Agg *part, TupleValue value);
/* Takes the first value off `tuple`. A term is in `scratch`. */
TupleValue tuple_take(Str *tuple, const Agg *part, Buf *scratch);

/* An AggType.merge, of lists whose terms are tuples. */
bool tuple_lists_merge(const Agg *agg, void *const *parts, size_t count, Arena *arena,
                       void **result, Error *err);
/* Their AggType.transfer. */
void tuple_list_transfer(const Agg *agg, void **result, Transfer *t);
/* Writes one value, and appends its plain text to `text` unless that is NULL. */
void tuple_value_render(TupleValue value, const ValueFormat *format, AggRender *render, Buf *text);
