/* Fields whose values are read from their columns: `docvalue_fields`, and metadata. */
#pragma once
#include "fetch/fields/output.h"
#include "fetch/part.h"

typedef struct ColumnField ColumnField;

/* Starts zeroed. Serves one thread. */
typedef struct ColumnFields {
    StrMap by_name;
    ColumnReader *reader;
    TermsCursor *cursor;
} ColumnFields;

/* `format` may be empty. A name that is added again takes the later format. */
bool column_fields_add(ColumnFields *fields, Str name, const Field *field, Str format,
                       const ShardContext *shard, Error *err);
/* Adds `name` if it is `_index`, `_version` or the like, which no mapping lists. */
bool column_fields_add_builtin(ColumnFields *fields, Str name, const ShardContext *shard);
void column_fields_write(ColumnFields *fields, const FetchedDoc *doc, FieldsOutput *output);
