/* A kind of processor. Each has a file under processors/ and a row in registry.c. */
#pragma once
#include "ingest/pipeline.h"
#include "ingest/template.h"

typedef struct ProcessorType {
    const char *name;
    const char *options; /* Its own, space-separated. Any other is refused before `compile`. */
    size_t config_size;
    /* Optional. `config` is zeroed. */
    bool (*compile)(void *config, const Json *options, Arena *arena, Error *err);
    bool (*run)(const void *config, IngestRun *run, Error *err);
} ProcessorType;

/* NULL when there is none. */
const ProcessorType *processor_type_find(Str name);
const ProcessorType *const *processor_types(size_t *count);

/* NULL, with an error, when it is absent or null. */
const Json *ingest_option_required(const Json *options, const char *name, Error *err);
/* A required string. */
bool ingest_option_template(const Json *options, const char *name, TextTemplate *template,
                            Arena *arena, Error *err);
/* These leave `value` as it is when the option is absent. */
bool ingest_option_bool(const Json *options, const char *name, bool *value, Error *err);
bool ingest_option_string(const Json *options, const char *name, Str *value, Error *err);
/* Refuses a member that is in neither of the space-separated lists. */
bool ingest_options_check(Str owner, const Json *options, const char *known, const char *more,
                          Error *err);

typedef struct IngestScript {
    const Script *script;
    const Json *params;
} IngestScript;

bool ingest_script_compile(IngestScript *script, const Json *json, Arena *arena, Error *err);
bool ingest_script_run(const IngestScript *script, IngestDoc *doc, ScriptValue *result, Error *err);

/* The options `value` and `copy_from`, of which there must be one. */
typedef struct ValueOption {
    ValueTemplate value;
    Str copy_from;
} ValueOption;

bool value_option_compile(ValueOption *option, const Json *options, Arena *arena, Error *err);

static inline bool value_is_empty(ScriptValue value)
{
    return value.type == SCRIPT_NULL || (value.type == SCRIPT_STRING && value.len == 0);
}

/* A value of its own. A missing `copy_from` is null if it `may_lack`. */
bool value_option_get(const ValueOption *option, IngestDoc *doc, bool may_lack, ScriptValue *value,
                      Error *err);
