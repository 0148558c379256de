/* All templates together: which apply to a name, what they add up to, and whether they agree. */
#pragma once
#include "cluster/state.h"
#include "cluster/template/template.h"

/* It borrows its definitions. */
typedef struct Catalog {
    const Definitions *kinds[DEFINITION_KIND_COUNT];
} Catalog;

Catalog catalog_of(const ClusterState *state);
/* Puts `template` in this catalog alone, if it agrees with the rest. Its definition is held by
 * `arena`. */
const Definition *catalog_add(Catalog *catalog, const Template *template, Arena *arena, Error *err);
/* Refuses if an index template needs this component. */
bool catalog_check_unused(const Catalog *catalog, Str component, Error *err);

/* The index template of the highest priority that matches, or NULL. A `hidden` index is passed over
 * by the pattern `*`. */
const Definition *catalog_match(const Catalog *catalog, Str index, bool hidden);
/* An index template's components, and then its own part. */
bool catalog_compose(const Catalog *catalog, const Definition *definition, Arena *arena,
                     IndexRecipe *recipe, Error *err);
/* What a new index gets: its index template, or else all legacy ones, under `request`. The
 * placeholders in alias names are filled in. */
bool catalog_recipe(const Catalog *catalog, Str index, const IndexRecipe *request, Arena *arena,
                    IndexRecipe *recipe, Error *err);

/* Whether some name would match both templates. */
bool templates_overlap(const Definition *a, const Definition *b);
