/* `script_fields`. */
#pragma once
#include "fetch/fields/output.h"
#include "fetch/part.h"
#include "query/script/doc_script.h"

typedef struct ScriptField {
    Str name;
    ScriptSpec script;
    bool ignore_failure;
} ScriptField;

typedef VEC(ScriptField) ScriptFieldList;

bool script_fields_read(Arena *arena, const Json *object, ScriptFieldList *list, Error *err);

/* Serves one thread. */
typedef struct ScriptFields ScriptFields;

ScriptFields *script_fields_bind(const ScriptFieldList *list, const ShardContext *shard,
                                 Error *err);
bool script_fields_write(ScriptFields *fields, FetchedDoc *doc, FieldsOutput *output, Error *err);
