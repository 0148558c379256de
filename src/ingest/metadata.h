/* What a document carries beside its source and its address: the conditions of its write, which
 * stand in `ctx` only if something has set them, and the facts in `_ingest`. */
#pragma once
#include "ingest/document.h"
#include "shard/condition.h"

/* Whether a key of `ctx` is no part of the source. */
bool ingest_is_metadata(Str key);

/* Refuses a source that has a condition among its fields. */
bool ingest_refuse_conditions(IngestDoc *doc, Error *err);
/* `templates` is NULL, or an object that names the dynamic template of some fields. */
void ingest_put_conditions(IngestDoc *doc, Condition condition, const Json *templates);
/* Takes them out of `ctx` again. CONDITION_ABSENT stays, and admits no other. */
bool ingest_take_conditions(IngestDoc *doc, Condition *condition, const Json **templates,
                            Arena *arena, Error *err);

/* The members by which a simulation shows the document, inside an open object. */
bool ingest_put_outcome(IngestDoc *doc, JsonWriter *out, Error *err);

/* Sets a member of `_ingest`, and returns what ingest_restore_fact needs to set it back. */
ScriptValue ingest_swap_fact(IngestDoc *doc, Str key, ScriptValue value);
void ingest_restore_fact(IngestDoc *doc, Str key, ScriptValue before);
