/* The functions of `function_score`, as a request states them. */
#pragma once
#include "query/score/formula.h"
#include "query/types/options.h"

typedef struct FunctionSpec FunctionSpec;

bool function_spec_is_named(Str name);
/* `member` has such a name. NULL on failure, here and below. */
const FunctionSpec *function_spec_parse(QueryParser *parser, const Json *member, Error *err);
const ScoreFunction *function_spec_bind(const FunctionSpec *spec, const ShardContext *shard,
                                        Error *err);

/* Refuses a field whose column holds no numbers. */
bool field_check_numeric(const Field *field, Error *err);

OptionReader option_script; /* ScriptSpec */
