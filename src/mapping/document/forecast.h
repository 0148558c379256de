/* The new fields of several documents at once. A change costs as much as the whole mapping, so one
 * for each document of a bulk would grow with the square of their number. */
#pragma once
#include "mapping/document.h"

typedef struct Arrival {
    Document document;
    const Json *templates; /* As for document_parse_with_templates. */
} Arrival;

/* In parse.c: the update that one walk suggests, which may have no field, and has not been tried.
 * False if the walk fails. */
bool document_guess_new_fields(const Mapping *mapping, const Json *templates, Arena *arena,
                               const Document *document, Str *update);
/* A `mappings` object with just the fields that the first two or more of `arrivals` would add, if
 * they were parsed one after the other. Empty where only that can tell. */
Str forecast_new_fields(const Mapping *mapping, const Arrival *arrivals, size_t count,
                        Arena *arena);
