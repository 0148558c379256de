/* What the processors that read one field and write another share. */
#pragma once
#include "ingest/processor.h"
#include "script/host_library.h"
#include "script/host_limits.h"

#define FIELD_OPTIONS "field target_field ignore_missing"

/* The first member of such a processor's config. */
typedef struct FieldOptions {
    Str source, target;
    bool ignore_missing;
} FieldOptions;

/* A `compile` in its own right. A `target` that is already set is the default; otherwise the source
 * is. */
bool field_options_compile(void *config, const Json *options, Arena *arena, Error *err);

/* A field that is absent or null gives null if it `may_lack`, and an error otherwise. */
bool ingest_read(IngestDoc *doc, Str path, bool may_lack, ScriptValue *value, Error *err);
/* The same, for a value that must be of that type. */
bool ingest_read_as(IngestDoc *doc, Str path, ScriptType type, bool may_lack, ScriptValue *value,
                    Error *err);

/* Replaces `value`, which is not null. */
typedef bool FieldChange(const void *config, IngestDoc *doc, ScriptValue *value, Error *err);

/* Writes the changed source to the target; of a list, each element. `config` begins with
 * FieldOptions. */
bool field_change_each(const void *config, FieldChange *change, IngestDoc *doc, Error *err);
/* The same, where anything but a string is an error. */
bool field_change_strings(const void *config, FieldChange *change, IngestDoc *doc, Error *err);

/* A required string, or one of the NULL-terminated `names`; `choice` is left alone if absent. */
bool ingest_option_text(const Json *options, const char *name, Str *text, Error *err);
bool ingest_option_choice(const Json *options, const char *name, const char *const *names,
                          int *choice, Error *err);
/* One string or a list of them. Left alone if absent. */
bool ingest_option_strings(const Json *options, const char *name, StrList *texts, Arena *arena,
                           Error *err);
