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

static int compare_edits(const void *a, const void *b)
{
    const DefinitionEdit *left = *(const DefinitionEdit *const *)a,
                         *right = *(const DefinitionEdit *const *)b;
    int order = str_compare(left->name, right->name);
    return order ? order : COMPARE(left, right);
}

Definitions *definitions_edited(const Definitions *base, DefinitionKind kind, DefinitionEdits edits,
                                Error *err)
{
    VEC(const DefinitionEdit *) sorted = {0};
    VEC_FOR_EACH(edit, &edits)
        if (edit->kind == kind)
            vec_push(NULL, &sorted, edit);
    if (base && !sorted.items)
        return definitions_retain(base);
    if (sorted.len > 1)
        qsort((void *)sorted.items, sorted.len, sizeof(DefinitionEdit *), compare_edits);
    size_t base_len = base ? base->len : 0, at = 0;
    Definitions *next =
        memory_zeroed(sizeof *next + (base_len + sorted.len) * sizeof(Definition *));
    next->references = 1;
    bool ok = true;
    for (size_t i = 0; ok && i < sorted.len; i++) {
        const DefinitionEdit *edit = sorted.items[i];
        if (i + 1 < sorted.len && str_equals(edit->name, sorted.items[i + 1]->name))
            continue;
        for (; at < base_len && str_compare(base->items[at]->name, edit->name) < 0; at++)
            append(next, base->items[at]);
        at += at < base_len && str_equals(base->items[at]->name, edit->name);
        Definition *added = edit->body.ptr ? definition_create(edit->name, edit->body, err) : NULL;
        if (added)
            append(next, added);
        ok = added || !edit->body.ptr;
    }
    for (; at < base_len; at++)
        append(next, base->items[at]);
    free((void *)sorted.items);
    if (ok)
        return next;
    definitions_release(next);
    return NULL;
}

Definitions *definitions_with(const Definitions *base, Str name, Str body, Error *err)
{
    DefinitionEdit edit = {.name = name, .body = body};
    return definitions_edited(base, edit.kind, (DefinitionEdits){&edit, 1, 1}, err);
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
