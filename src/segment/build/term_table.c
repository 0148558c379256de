#include "segment/build/term_table.h"
#include "base/hash.h"
#include "base/memory.h"
#include "segment/terms/bits.h"

enum { FIRST_SLOTS = 8 };
/* A field is taken for unique once this many terms came with under 1 repeat in 64. */
enum { UNIQUE_AFTER = 4096, UNIQUE_REPEAT_SHARE = 64 };
/* A tag is a hash above a length, which stops at one more than a head holds. */
enum { HEAD_BYTES = sizeof(TermHead), TAG_LEN_BITS = 5 };

typedef struct Probe {
    TermHead head;
    uint32_t tag;
} Probe;

void term_table_init(TermTable *table, Budget *budget)
{
    *table = (TermTable){.text.budget = budget,
                         .ends.budget = budget,
                         .heads.budget = budget,
                         .seeds = {hash_table_seed(), hash_mix(hash_table_seed())}};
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
    buf_free(&table->heads);
}

static inline uint64_t load_pair(const uint8_t *low, const uint8_t *high)
{
    return *(const LooseU32 *)low | (uint64_t) * (const LooseU32 *)high << 32;
}

static inline const uint8_t *choose(bool wanted, const uint8_t *one, const uint8_t *other)
{
    const uint8_t *both[] = {other, one};
    return both[wanted];
}

/* Overlapping loads cover the term without reading beyond it. Since the lengths of words cannot be
 * predicted, there is no branch: the loads that do not apply read zeros. */
static inline TermHead head_of(Str term)
{
    static const uint8_t zeros[HEAD_BYTES];
    const uint8_t *bytes = choose(term.len > 0, (const uint8_t *)term.ptr, zeros);
    const uint8_t *wide = choose(term.len >= 4, bytes, zeros);
    size_t last = term.len - (term.len > 0), tail = (term.len - 4) & (0 - (size_t)(term.len >= 4));
    size_t inner = tail / 3 + (tail % 3 != 0);
    uint64_t narrow = bytes[0] | (uint64_t)bytes[term.len / 2] << 8 | (uint64_t)bytes[last] << 16;
    return (TermHead){load_pair(wide, wide + tail) | (narrow & (0 - (uint64_t)(term.len < 4))),
                      load_pair(wide + inner, wide + tail - inner)};
}

static inline Probe probe_of(const TermTable *table, Str term)
{
    TermHead head = LIKELY(term.len <= HEAD_BYTES)
                        ? head_of(term)
                        : (TermHead){hash_bytes(term.ptr, term.len, table->seeds[0]), 0};
    unsigned __int128 product =
        (unsigned __int128)(head.a ^ table->seeds[0]) * (head.b ^ table->seeds[1]);
    uint64_t hash = hash_mix((uint64_t)product ^ (uint64_t)(product >> 64));
    return (Probe){head, (uint32_t)hash << TAG_LEN_BITS | (uint32_t)MIN(term.len, HEAD_BYTES + 1)};
}

static inline size_t home_of(const TermTable *table, uint32_t tag)
{
    return (tag >> TAG_LEN_BITS | tag << (32 - TAG_LEN_BITS)) & table->mask;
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
        size_t at = home_of(table, old.slots[i].tag);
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

static uint32_t insert(TermTable *table, TermSlot *slot, const Probe *probe, Str term)
{
    uint32_t number = append(table, term);
    buf_append(&table->heads, &probe->head, sizeof probe->head);
    *slot = (TermSlot){probe->tag, number + 1};
    if (table->count <= table->mask / 2)
        return number;
    table->append_only = !table->always_looks_up && table->count >= UNIQUE_AFTER &&
                         table->look_ups - table->count < table->count / UNIQUE_REPEAT_SHARE;
    if (table->append_only) {
        drop_slots(table);
        buf_free(&table->heads);
    } else {
        grow_slots(table);
    }
    return number;
}

static inline const TermHead *head_in(const TermTable *table, const TermSlot *slot)
{
    return (const TermHead *)table->heads.data + (slot->number - (slot->number > 0));
}

static inline uint32_t add(TermTable *table, Str term, const Probe *probe)
{
    if (UNLIKELY(!table->slots)) {
        if (table->append_only)
            return append(table, term);
        grow_slots(table);
    }
    table->look_ups++;
    for (size_t at = home_of(table, probe->tag);; at = (at + 1) & table->mask) {
        TermSlot *slot = &table->slots[at];
        if (!slot->number)
            return insert(table, slot, probe, term);
        if (slot->tag != probe->tag)
            continue;
        const TermHead *head = head_in(table, slot);
        if (head->a == probe->head.a && head->b == probe->head.b &&
            (term.len <= HEAD_BYTES || str_equals(term_table_get(table, slot->number - 1), term)))
            return slot->number - 1;
    }
}

uint32_t term_table_add(TermTable *table, Str term)
{
    if (table->append_only)
        return append(table, term);
    Probe probe = probe_of(table, term);
    return add(table, term, &probe);
}

SIMD_CLONES void term_table_add_many(TermTable *table, const Str *terms, size_t count,
                                     uint32_t *numbers)
{
    Probe probes[TERM_TABLE_BATCH];
    const TermSlot *slots = table->count ? table->slots : NULL;
    for (size_t i = 0; i < count; i++) {
        probes[i] = probe_of(table, terms[i]);
        if (slots)
            __builtin_prefetch(&slots[home_of(table, probes[i].tag)]);
    }
    for (size_t i = 0; slots && i < count; i++)
        __builtin_prefetch(head_in(table, &slots[home_of(table, probes[i].tag)]));
    for (size_t i = 0; i < count; i++)
        numbers[i] = add(table, terms[i], &probes[i]);
}
