/* A document on its way through pipelines. As a script's `ctx` shows it, `_index`, `_id` and
 * `_routing` stand among the fields of its source. One thread reuses it for many documents. */
#pragma once
#include "script/host.h"

typedef struct IngestAddress {
    Str index, id, routing; /* The `ptr` of what is absent is NULL. */
} IngestAddress;

typedef struct IngestDoc {
    ScriptRun *values;
    ScriptValue ctx, ingest; /* Maps. The second is `_ingest`. */
    bool dropped;
    bool flexible; /* Paths also lead through keys with dots, and make no objects. */
    Task *task;
    Arena *scratch; /* Until the next document. */
    JsonWriter text;
} IngestDoc;

IngestDoc *ingest_doc_create(Task *task, Arena *arena);
/* Forgets the last document. `source` is padded for json_parse_padded. All text is borrowed. */
bool ingest_doc_load(IngestDoc *doc, const IngestAddress *address, Str source, Error *err);
/* The text lasts until the next document. */
bool ingest_doc_address(IngestDoc *doc, IngestAddress *address, Error *err);
/* Takes the address out of `ctx`, and writes the rest. `source` lasts until the next call. */
bool ingest_doc_finish(IngestDoc *doc, IngestAddress *address, Str *source, Error *err);
/* `value` as parsed JSON in `scratch`. NULL on failure. */
const Json *ingest_doc_json(IngestDoc *doc, ScriptValue value, Error *err);

/* A path is dotted, and a number in it is a place in a list. It may begin with `_source.` or
 * `_ingest.`. The result is NULL when absent, and valid until the next change. */
ScriptValue *ingest_find(IngestDoc *doc, Str path);
/* The same, but absence is an error. */
ScriptValue *ingest_require(IngestDoc *doc, Str path, Error *err);
/* Adds the objects on the way. Borrows `path`. */
bool ingest_set(IngestDoc *doc, Str path, ScriptValue value, Error *err);
/* Does nothing when it is absent. */
void ingest_remove(IngestDoc *doc, Str path);
/* The map or list that holds a field which is present. */
ScriptValue ingest_parent(IngestDoc *doc, Str path);
