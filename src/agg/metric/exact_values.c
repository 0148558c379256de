#include "agg/metric/exact_values.h"
#include "base/vec.h"

enum { TERMS_PER_CHECK = 4096 };

ExactValues *exact_values_create(Arena *arena)
{
    ExactValues *values = arena_new(arena, ExactValues);
    values->numbers.precision = EXACT_PRECISION;
    return values;
}

uint64_t exact_values_copy_term(Str term, Arena *arena)
{
    Str copy = arena_copy_str(arena, term);
    return (uintptr_t)arena_copy(arena, &copy, sizeof copy);
}

bool exact_values_add(ExactValues *values, const DistinctSketch *collected, bool are_terms,
                      Task *task, Arena *arena, Error *err)
{
    if (!are_terms)
        return distinct_merge(&values->numbers, collected, arena, err);
    for (size_t i = 0; collected->slots && i < (size_t)1 << collected->slot_bits; i++) {
        const Str *term;
        memcpy(&term, &collected->slots[i], sizeof(const Str *));
        if (term)
            str_map_entry(arena, &values->terms, *term);
        if (i % TERMS_PER_CHECK == 0 && !task_check(task, err))
            return false;
    }
    return true;
}

bool exact_values_merge(ExactValues *values, const ExactValues *other, Arena *arena, Error *err)
{
    VEC_FOR_EACH(entry, &other->terms)
        str_map_entry(arena, &values->terms, entry->key);
    return distinct_merge(&values->numbers, &other->numbers, arena, err);
}

void exact_values_transfer(Transfer *t, ExactValues *values)
{
    transfer_distinct(t, &values->numbers, EXACT_PRECISION);
    size_t count = transfer_number(t, values->terms.len, UINT32_MAX);
    for (size_t i = 0; i < count && transfer_ok(t); i++) {
        Str term = transfer_reads(t) ? STR_NONE : values->terms.items[i].key;
        transfer_str(t, &term);
        if (transfer_reads(t))
            str_map_entry(t->arena, &values->terms, term);
    }
}
