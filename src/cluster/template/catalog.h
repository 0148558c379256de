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
/* The same without any check. A `body` whose `ptr` is NULL removes. */
bool catalog_define(Catalog *catalog, DefinitionKind kind, Str name, Str body, Arena *arena,
                    Error *err);
/* Refuses if an index template needs this component. */
bool catalog_check_unused(const Catalog *catalog, Str component, Error *err);

/* The index templates in force that are composed of this component, built-in ones too. */
typedef VEC(const Definition *) TemplateList;
TemplateList catalog_users(const Catalog *catalog, Str component, Arena *arena);

/* A stored template, or else a built-in one. NULL when there is none. */
const Definition *catalog_find(const Catalog *catalog, DefinitionKind kind, Str name);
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

/* Fills in the placeholders and dates in the names of its aliases, and checks them. */
bool recipe_name_aliases(IndexRecipe *recipe, Str index, Arena *arena, Error *err);
/* Refuses a recipe that no index, or no `backing` index, could be made from. It becomes what such
 * an index would get. */
bool recipe_try(IndexRecipe *recipe, bool backing, Arena *arena, Error *err);

/* Whether some name would match both templates. */
bool templates_overlap(const Definition *a, const Definition *b);
