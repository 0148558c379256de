/* The body of an update request, and the merging of its partial document into the stored one. */
#pragma once
#include "script/script.h"
#include "json/source_filter.h"

typedef struct Update {
    const Json *doc; /* NULL if there is a script. */
    ScriptSpec script;
    bool scripted, scripted_upsert;
    const Json *upsert;        /* What to index if the document is missing; may be NULL. */
    const SourceFilter *fetch; /* NULL if the body does not say. */
    bool detect_noop;
} Update;

/* `body` is padded for json_parse_padded, and the result points into it. An update that is
 * `conditional` on a sequence number cannot be an upsert. */
bool update_parse(Str body, bool conditional, Arena *arena, Update *update, Error *err);

/* Writes the object `source` with the object `changes` merged in: objects merge member by member,
 * and any other value replaces the old one. Returns whether any value differs. */
bool update_merge(const Json *source, const Json *changes, Arena *scratch, JsonWriter *out);
