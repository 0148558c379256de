/* What an index is made from: by a request, by a template, or by several laid over each other. */
#pragma once
#include "base/settings.h"
#include "cluster/alias.h"

/* Starts zeroed. It points into the JSON that it was read from. */
typedef struct IndexRecipe {
    Settings settings;
    const Json *mappings; /* May be NULL. */
    Aliases aliases;
    /* Of a template, for its data streams. NULL if absent, and null to remove an earlier one. */
    const Json *lifecycle, *stream_options;
} IndexRecipe;

/* Whether `member` is `settings`, `mappings` or `aliases`. */
bool recipe_has_member(const Json *member);
bool recipe_read_member(IndexRecipe *recipe, const Json *member, Arena *arena, Error *err);
/* Lays `upper` over `recipe`. Objects of the mappings merge; a field, a dynamic template or an
 * alias is replaced whole. */
bool recipe_overlay(IndexRecipe *recipe, const IndexRecipe *upper, Arena *arena, Error *err);
/* The same for each of `uppers` in turn. */
bool recipe_overlay_all(IndexRecipe *recipe, const IndexRecipe *uppers, size_t count, Arena *arena,
                        Error *err);
/* Its members, inside an open object. Empty ones are left out unless `complete`. */
void recipe_write(const IndexRecipe *recipe, bool flat_settings, bool complete, JsonWriter *out);
