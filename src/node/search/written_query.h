/* A query together with the text that it was parsed from, so that it can go to another node. */
#pragma once
#include "query/lookup.h"
#include "query/query.h"

typedef struct WrittenQuery {
    VEC(Str) texts; /* A document must match one of them. */
    const Query *query;
    LookupList lookups;
} WrittenQuery;

/* Adds an alternative, which is copied. Its look-ups are yet to be fetched. */
bool written_query_add(WrittenQuery *written, Str text, Arena *arena, Error *err);
/* Of a single alternative. */
const WrittenQuery *written_query_parse(const Json *json, Arena *arena, Error *err);
