/* The order of hits: as a request states it, bound to a shard, and as values that compare across
 * shards. */
#pragma once
#include "collect/nested_sort.h"

enum { SORT_MAX_KEYS = 64 };

typedef enum SortSource { SORT_BY_FIELD, SORT_BY_SCORE, SORT_BY_DOC, SORT_BY_SCRIPT } SortSource;
typedef enum SortMode { MODE_MIN, MODE_MAX, MODE_SUM, MODE_AVG, MODE_MEDIAN } SortMode;

typedef struct GeoSort GeoSort;
typedef struct ScriptSort ScriptSort;

typedef struct SortKey {
    SortSource source;
    bool descending;
    Str field;
    SortMode mode; /* Which of a document's values counts. */
    bool missing_first;
    const Json *missing; /* A value for documents without one, or NULL. */
    Str unmapped_type;
    Str format;
    bool cast; /* `numeric_type` was given. */
    ValueKind cast_to;
    const NestedSort *nested; /* NULL unless given. */
    const GeoSort *geo;       /* NULL unless the values are the distances of the field's points. */
    const ScriptSort *script;
} SortKey;

typedef struct Sort {
    const SortKey *items;
    size_t len;
} Sort;

/* Best score first. Ties go by shard and then by document, in every sort. */
Sort sort_by_relevance(void);
bool sort_parse(Arena *arena, const Json *json, Sort *sort, Error *err);
bool sort_is_relevance(Sort sort);
bool sort_uses_score(Sort sort);
bool sort_key_is_shard_doc(const SortKey *key);
/* `sort` with `_shard_doc` as its last key, which leaves no ties. */
Sort sort_with_shard_doc(Sort sort, Arena *arena);

typedef struct SortValue {
    enum { SORT_LONG, SORT_REAL, SORT_TERM, SORT_NO_TERM } type;
    int64_t key;
    Str term;
} SortValue;

/* Negative when `a` comes first. Both have a value for each key. */
int sort_compare(Sort sort, const SortValue *a, const SortValue *b);

typedef struct BoundKey {
    const SortKey *spec;
    const Field *field; /* NULL unless a column gives the values. */
    ValueFormat format; /* Of the values, after any cast. */
    SortValue missing;
    const NestedScan *nested; /* NULL if the values are the document's own. */
    int64_t first_doc;        /* Added to a document's number, which makes `_shard_doc` unique. */
    const struct DocScript *script;
    const ShardContext *shard; /* Takes the failures of `script`. */
} BoundKey;

typedef struct SortPlan {
    Sort sort;
    BoundKey keys[];
} SortPlan;

const SortPlan *sort_bind(Sort sort, const ShardContext *shard, Error *err);

/* What shards must agree on for their sort values to compare: a bit for each key. */
typedef struct SortKinds {
    bool are_known;
    uint64_t unsigned_keys, term_keys;
} SortKinds;

SortKinds sort_plan_kinds(const SortPlan *plan);
/* Refuses kinds that differ. */
bool sort_kinds_merge(Sort sort, SortKinds *kinds, SortKinds other, Error *err);
/* Reads `search_after`. */
const SortValue *sort_read_values(const SortPlan *plan, const Json *array,
                                  const ShardContext *shard, Error *err);
/* Writes a hit's `sort`. */
void sort_write_values(const SortPlan *plan, const SortValue *values, JsonWriter *out);
