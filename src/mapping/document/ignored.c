#include "mapping/document/ignored.h"
#include "base/vec.h"
#include <stdlib.h>

StrList document_ignored_fields(const Document *document, Arena *arena)
{
    VEC(Str) names = {0};
    for (size_t i = 0; i < document->field_count; i++)
        if (str_is(document->fields[i].field->name, "_ignored"))
            VEC_FOR_EACH(value, &document->fields[i])
                vec_push(arena, &names, (Str){value->term, value->term_len});
    if (names.len)
        qsort(names.items, names.len, sizeof(Str), str_compare_indirect);
    StrList distinct = {names.items, 0};
    VEC_FOR_EACH(name, &names)
        if (distinct.len == 0 || !str_equals(distinct.items[distinct.len - 1], *name))
            distinct.items[distinct.len++] = *name;
    return distinct;
}
