/* A legacy, component or index template, to and from its JSON. */
#pragma once
#include "cluster/definition.h"
#include "cluster/template/recipe.h"

/* It points into the JSON that it was read from. */
typedef struct Template {
    DefinitionKind kind;
    Str name;
    StrList patterns;
    IndexRecipe recipe;
    bool has_recipe, has_priority;
    int64_t priority; /* Of a legacy template: its order. */
    StrList components, optional_components;
    bool makes_streams, hides_streams, allows_custom_routing;
    Tristate allow_auto_create, deprecated;
    const Json *version, *meta;
    bool has_created, has_modified;
    int64_t created_millis, modified_millis;
} Template;

/* Such as `component_template`. */
const char *template_kind_name(DefinitionKind kind);
bool template_read(DefinitionKind kind, Str name, const Json *body, Arena *arena,
                   Template *template, Error *err);
/* The members, inside an open object. template_read takes them back. */
void template_write(const Template *template, bool flat_settings, JsonWriter *out);
