/* Another name for an index, which may narrow what is seen through it. */
#pragma once
#include "base/vec.h"
#include "json/writer.h"

typedef enum Tristate { TRISTATE_UNSET, TRISTATE_FALSE, TRISTATE_TRUE } Tristate;

typedef struct Alias {
    Str name;
    const Json *filter; /* A query, or NULL. */
    Str index_routing;
    Str search_routing; /* Comma-separated. */
    Tristate is_write_index, is_hidden;
} Alias;

/* Those of one index, sorted by name. */
typedef VEC(Alias) Aliases;

/* Reads the options in `object`, passing over the members named in the NULL-terminated `others`.
 * The result points into `object`. */
bool alias_read(const Json *object, const char *const *others, Alias *alias, Error *err);
/* Adds the members of an object that maps names to options. */
bool aliases_read(const Json *object, Arena *arena, Aliases *aliases, Error *err);
/* The name as a key, and the options. */
void alias_write(const Alias *alias, JsonWriter *out);
void aliases_write(const Aliases *aliases, JsonWriter *out);

/* NULL when there is none. */
const Alias *aliases_find(const Aliases *aliases, Str name);
/* Replaces an alias of the same name. Copies nothing that `alias` points to. */
void aliases_put(Arena *arena, Aliases *aliases, const Alias *alias);
/* A deep copy. */
Aliases aliases_copy(Arena *arena, const Aliases *aliases);

/* The routing of a request for one document that goes through `alias`, which may be NULL. */
bool alias_route(const Alias *alias, Str *routing, Error *err);
