#include "cluster/definition.h"
#include "base/memory.h"

static Definition *definition_create(Str name, Str body, Error *err)
{
    Arena *arena = arena_create(NULL);
    Definition *definition = arena_new(arena, Definition);
    *definition = (Definition){arena_copy_str(arena, name), json_parse(arena, body, err), 0, arena};
    if (definition->body)
        return definition;
    arena_free(arena);
    return NULL;
}

static void append(Definitions *definitions, Definition *definition)
{
    atomic_fetch_add(&definition->references, 1);
    definitions->items[definitions->len++] = definition;
}

Definitions *definitions_with(const Definitions *base, Str name, Str body, Error *err)
{
    Definition *added = body.ptr ? definition_create(name, body, err) : NULL;
    if (body.ptr && !added)
        return NULL;
    size_t base_len = base ? base->len : 0, at = 0;
    Definitions *next = memory_zeroed(sizeof *next + (base_len + 1) * sizeof(Definition *));
    next->references = 1;
    for (; at < base_len && str_compare(base->items[at]->name, name) < 0; at++)
        append(next, base->items[at]);
    if (added)
        append(next, added);
    for (; at < base_len; at++)
        if (!str_equals(base->items[at]->name, name))
            append(next, base->items[at]);
    return next;
}

Definitions *definitions_retain(const Definitions *definitions)
{
    Definitions *shared = (Definitions *)definitions;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void definitions_release(Definitions *definitions)
{
    if (!definitions || atomic_fetch_sub(&definitions->references, 1) != 1)
        return;
    for (size_t i = 0; i < definitions->len; i++)
        if (atomic_fetch_sub(&definitions->items[i]->references, 1) == 1)
            arena_free(definitions->items[i]->arena);
    free(definitions);
}

static int compare_to_name(const void *name, const void *item)
{
    return str_compare(*(const Str *)name, (*(Definition *const *)item)->name);
}

const Definition *definitions_find(const Definitions *definitions, Str name)
{
    Definition *const *found =
        bsearch(&name, definitions->items, definitions->len, sizeof(Definition *), compare_to_name);
    return found ? *found : NULL;
}

const char *definition_kind_prefix(DefinitionKind kind)
{
    static const char *const prefixes[] = {
#define X(kind, prefix) prefix "/",
        DEFINITION_KINDS(X)
#undef X
    };
    return prefixes[kind];
}
