/* Another name for an index, which may narrow what is seen through it. */
#pragma once
#include "base/map.h"
#include "base/vec.h"
#include "mapping/mapping.h"
#include "json/writer.h"

typedef enum Tristate { TRISTATE_UNSET, TRISTATE_FALSE, TRISTATE_TRUE } Tristate;

bool tristate_read(const Json *value, Tristate *state, Error *err);
/* Nothing if it is unset. */
void tristate_write(JsonWriter *out, const char *key, Tristate state);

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
/* Refuses a bad name or filter. */
bool alias_check(const Alias *alias, Arena *arena, Error *err);
/* The name as a key, and the options. */
void alias_write(const Alias *alias, JsonWriter *out);
void aliases_write(const Aliases *aliases, JsonWriter *out);

/* NULL when there is none. */
const Alias *aliases_find(const Aliases *aliases, Str name);
/* Aliases by name, for changing many. The map points to them; a NULL value is left out. */
void aliases_to_map(Arena *arena, const Aliases *aliases, StrMap *map);
Aliases aliases_from_map(Arena *arena, const StrMap *map);
/* Adds `more`, in any order, replacing those of the same name. The copies are shallow. */
void aliases_merge(Arena *arena, Aliases *aliases, const Aliases *more);
/* A deep copy. */
Aliases aliases_copy(Arena *arena, const Aliases *aliases);

/* The routing of a request for one document that goes through `alias`, which may be NULL. */
bool alias_route(const Alias *alias, Str *routing, Error *err);
/* Refuses an alias that the index of this mapping cannot have. */
bool alias_check_index(const Alias *alias, const Mapping *mapping, Error *err);
