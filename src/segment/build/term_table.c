#include "segment/build/term_table.h"
#include "base/hash.h"
#include "base/memory.h"
#include "segment/terms/bits.h"

enum { FIRST_SLOTS = 8 };
/* A field is taken for unique once this many terms came with under 1 repeat in 64. */
enum { UNIQUE_AFTER = 4096, UNIQUE_REPEAT_SHARE = 64 };

void term_table_init(TermTable *table, Budget *budget)
{
    *table = (TermTable){.text.budget = budget, .ends.budget = budget, .seed = hash_table_seed()};
}

static void drop_slots(TermTable *table)
{
    if (table->slots)
        budget_release(table->text.budget, (table->mask + 1) * sizeof(TermSlot));
    free(table->slots);
    table->slots = NULL;
}

void term_table_free(TermTable *table)
{
    drop_slots(table);
    buf_free(&table->text);
    buf_free(&table->ends);
}

/* Overlapping loads cover a short term without reading beyond it. */
static inline uint64_t head_of(Str term, uint64_t seed)
{
    const uint8_t *bytes = (const uint8_t *)term.ptr;
    if (term.len > 8)
        return hash_bytes(bytes, term.len, seed);
    if (term.len >= 4)
        return *(const LooseU32 *)bytes | (uint64_t) * (const LooseU32 *)(bytes + term.len - 4)
                                              << 32;
    if (term.len == 0)
        return 0;
    return bytes[0] | (uint64_t)bytes[term.len / 2] << 8 | (uint64_t)bytes[term.len - 1] << 16;
}

static inline size_t home_of(const TermTable *table, uint64_t head)
{
    return hash_mix(head ^ table->seed) & table->mask;
}

static void grow_slots(TermTable *table)
{
    TermTable old = *table;
    size_t count = old.slots ? 2 * (old.mask + 1) : FIRST_SLOTS;
    /* Cleared by hand: a fresh page that is first read and then written faults twice. */
    table->slots = memset(memory_alloc(count * sizeof(TermSlot)), 0, count * sizeof(TermSlot));
    table->mask = count - 1;
    budget_charge(table->text.budget, count * sizeof(TermSlot));
    for (size_t i = 0; old.slots && i <= old.mask; i++) {
        if (!old.slots[i].number)
            continue;
        size_t at = home_of(table, old.slots[i].head);
        while (table->slots[at].number)
            at = (at + 1) & table->mask;
        table->slots[at] = old.slots[i];
    }
    drop_slots(&old);
}

static uint32_t append(TermTable *table, Str term)
{
    memcpy(buf_reserve(&table->text, term.len), term.ptr, term.len);
    table->text.len += term.len;
    buf_append(&table->ends, &table->text.len, sizeof(size_t));
    return table->count++;
}

static uint32_t insert(TermTable *table, TermSlot *slot, uint64_t head, Str term)
{
    uint32_t number = append(table, term);
    *slot = (TermSlot){head, (uint32_t)term.len, number + 1};
    if (table->count <= table->mask / 2)
        return number;
    table->append_only = !table->always_looks_up && table->count >= UNIQUE_AFTER &&
                         table->look_ups - table->count < table->count / UNIQUE_REPEAT_SHARE;
    if (table->append_only)
        drop_slots(table);
    else
        grow_slots(table);
    return number;
}

static inline uint32_t add(TermTable *table, Str term, uint64_t head)
{
    if (UNLIKELY(!table->slots)) {
        if (table->append_only)
            return append(table, term);
        grow_slots(table);
    }
    table->look_ups++;
    for (size_t at = home_of(table, head);; at = (at + 1) & table->mask) {
        TermSlot *slot = &table->slots[at];
        if (!slot->number)
            return insert(table, slot, head, term);
        if (slot->head == head && slot->len == term.len &&
            (term.len <= 8 || str_equals(term_table_get(table, slot->number - 1), term)))
            return slot->number - 1;
    }
}

uint32_t term_table_add(TermTable *table, Str term)
{
    return table->append_only ? append(table, term) : add(table, term, head_of(term, table->seed));
}

void term_table_add_many(TermTable *table, const Str *terms, size_t count, uint32_t *numbers)
{
    uint64_t heads[TERM_TABLE_BATCH];
    for (size_t i = 0; i < count; i++) {
        heads[i] = head_of(terms[i], table->seed);
        if (table->slots)
            __builtin_prefetch(&table->slots[home_of(table, heads[i])]);
    }
    /* A long term is compared with its text, which is another miss. */
    for (size_t i = 0; table->slots && i < count; i++) {
        const TermSlot *slot = &table->slots[home_of(table, heads[i])];
        if (terms[i].len > 8 && slot->number && slot->head == heads[i])
            __builtin_prefetch(term_table_get(table, slot->number - 1).ptr);
    }
    for (size_t i = 0; i < count; i++)
        numbers[i] = add(table, terms[i], heads[i]);
}
