/* Two lines: a name with date math, and JSON that is tried as each kind of template. A template
 * that is accepted must read back as written, and is laid over itself. */
#include "cluster/names.h"
#include "cluster/template/template.h"
#include "json/compose.h"
#include <stdlib.h>

static void try_template(DefinitionKind kind, const Json *body, Arena *arena)
{
    Template template, again;
    Error err;
    if (!template_read(kind, STR("t"), body, arena, &template, &err))
        return;
    JsonWriter out = {0};
    json_begin_object(&out);
    template_write(&template, true, &out);
    json_end_object(&out);
    const Json *stored = json_from_writer(arena, &out, &err);
    if (!stored || !template_read(kind, STR("t"), json_copy(arena, stored), arena, &again, &err))
        abort();
    recipe_overlay(&template.recipe, &again.recipe, arena, &err);
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    Str text = {(const char *)data, size}, name = STR_NONE;
    str_split_next(&text, '\n', &name);
    Arena *arena = arena_create(NULL);
    Error err;
    if (name_expand_dates(&name, 1700000000000, arena, &err))
        index_name_check(name, &err);
    const Json *body = json_parse(arena, text, &err);
    for (DefinitionKind kind = DEFINITION_LEGACY_TEMPLATE;
         body && body->type == JSON_OBJECT && kind <= DEFINITION_INDEX_TEMPLATE; kind++)
        try_template(kind, body, arena);
    arena_free(arena);
    return 0;
}
