/* A JSON document to field values. */
#pragma once
#include "mapping/mapping.h"

typedef enum ParseOutcome { PARSE_FAILED, PARSE_DONE, PARSE_NEEDS_MAPPING } ParseOutcome;

/* Fills in the fields of `document`, and in a time series its identity and residue, from its
 * source, which is padded for json_parse_padded. They point into `arena`, the source and the
 * mapping.
 *
 * A document with new fields gives PARSE_NEEDS_MAPPING and a `mappings` object in `update`. The
 * caller commits that and parses again. A document that would then fail gives no update. */
ParseOutcome document_parse(const Mapping *mapping, Arena *arena, Document *document, Str *update,
                            Error *err);
/* The same, where `templates` is NULL or an object that names the template of some new fields. */
ParseOutcome document_parse_with_templates(const Mapping *mapping, const Json *templates,
                                           Arena *arena, Document *document, Str *update,
                                           Error *err);
/* The same for a document that was accepted earlier: a limit lowered since does not refuse it. */
ParseOutcome document_parse_accepted(const Mapping *mapping, Arena *arena, Document *document,
                                     Str *update, Error *err);
