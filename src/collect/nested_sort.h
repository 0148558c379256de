/* Sorting by the values of nested documents. */
#pragma once
#include "query/nested.h"
#include "segment/level.h"

/* The `nested` option of a sort key. */
typedef struct NestedSort NestedSort;

const NestedSort *nested_sort_parse(Arena *arena, const Json *json, Error *err);

/* The nested documents that count, in each segment of a shard. Constant, and shared. */
typedef struct NestedScan NestedScan;

/* Leaves `scan` NULL if the field's values are the document's own. `spec` may be NULL. */
bool nested_sort_bind(const NestedSort *spec, const Field *field, const ShardContext *shard,
                      const NestedScan **scan, Error *err);

/* Gives documents the values of their descendants. It serves one thread. */
typedef struct NestedValues NestedValues;

/* With `ordered`, a document's values come ascending. Otherwise only the least comes first, and the
 * greatest last. */
NestedValues *nested_values_create(const NestedScan *scan, bool ordered, Arena *arena);
/* Returns the level that has the values. */
const Segment *nested_values_enter(NestedValues *values, const ViewSegment *segment);
/* `reader` is bound to a column of that level. Valid until the next call. */
ColumnValues nested_values_read(NestedValues *values, ColumnReader *reader, const DocBatch *batch);
/* Of the keys under a window's documents, or under all for NO_WINDOW. False if there are none. */
bool nested_values_bounds(const NestedValues *values, const Column *column, uint32_t window,
                          KeyRange *bounds);
