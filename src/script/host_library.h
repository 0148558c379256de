/* What the scripts' library and a host do for each other. */
#pragma once
#include "script/host.h"

/* Java's name for it. */
const char *script_type_name(ScriptType type);

/* As Java's methods of those names. */
typedef enum StringMethod {
    STRING_TO_LOWER_CASE,
    STRING_TO_UPPER_CASE,
    STRING_TRIM,
    STRING_PARSE_FLOAT,
    STRING_PARSE_DOUBLE,
    STRING_METHOD_COUNT,
} StringMethod;

/* Replaces `string` by the result, unless it fails. */
bool script_string_apply(ScriptRun *run, StringMethod method, ScriptValue *string, Error *err);
bool script_list_sort(ScriptRun *run, ScriptValue list, bool descending, Error *err);
/* Replaces `list` by a string. */
bool script_list_join(ScriptRun *run, ScriptValue *list, Str separator, Error *err);

/* The methods of the class `Processors`, which the host supplies. */
typedef enum ProcessorFunction {
    PROCESSORS_BYTES,
    PROCESSORS_LOWERCASE,
    PROCESSORS_UPPERCASE,
    PROCESSORS_URL_DECODE,
    PROCESSORS_URI_PARTS,
    PROCESSORS_JSON,
    PROCESSORS_JSON_INTO,
    PROCESSORS_COMMUNITY_ID,
} ProcessorFunction;

/* The result replaces the first argument. */
typedef bool ProcessorCall(void *context, ProcessorFunction function, ScriptValue *args,
                           size_t count, Error *err);

void script_host_supply(ScriptRun *host, ProcessorCall *call, void *context);
