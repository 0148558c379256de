/* The keys that a script gave for recent inputs, which few values of a field make repeat. */
#pragma once
#include "base/arena.h"
#include "script/docs.h"

enum { MEMO_INPUTS_MAX = 4, MEMO_BITS_MAX = 12 };

typedef struct MemoInputs {
    int64_t values[MEMO_INPUTS_MAX];
    uint64_t form; /* How many there are, and which are absent. Never 0. */
} MemoInputs;

typedef struct MemoEntry {
    MemoInputs inputs;
    int64_t key;
} MemoEntry;

typedef struct ScriptMemo {
    MemoEntry *entries;
    unsigned bits;
} ScriptMemo;

static inline ScriptMemo memo_create(uint32_t docs, Arena *arena)
{
    enum { DOCS_PER_ENTRY = 16 };
    unsigned bits = 4;
    while (bits < MEMO_BITS_MAX && docs / DOCS_PER_ENTRY >> bits)
        bits++;
    return (ScriptMemo){arena_array(arena, MemoEntry, (size_t)1 << bits), bits};
}

/* False if the row has several values in a column. */
static inline bool memo_read_inputs(const ScriptColumn *columns, size_t count, uint32_t row,
                                    MemoInputs *inputs)
{
    *inputs = (MemoInputs){.form = 1};
#pragma GCC unroll 4
    for (size_t i = 0; i < MEMO_INPUTS_MAX; i++) {
        if (i >= count)
            continue;
        int64_t values = columns[i].counts ? columns[i].counts[row] : 1;
        if (values > 1)
            return false;
        inputs->form = inputs->form << 1 | (uint64_t)values;
        memcpy(&inputs->values[i], (const int64_t *)columns[i].firsts + row, sizeof(int64_t));
    }
    return true;
}

/* The one place where `inputs` may be. */
static inline MemoEntry *memo_place(ScriptMemo memo, const MemoInputs *inputs)
{
    static const uint64_t factors[MEMO_INPUTS_MAX] = {0x9e3779b97f4a7c15ULL, 0xff51afd7ed558ccdULL,
                                                      0xc4ceb9fe1a85ec53ULL, 0xd6e8feb86659fd93ULL};
    uint64_t hash = inputs->form << 56;
#pragma GCC unroll 4
    for (size_t i = 0; i < MEMO_INPUTS_MAX; i++)
        hash += (uint64_t)inputs->values[i] * factors[i];
    return &memo.entries[hash >> (64 - memo.bits)];
}

static inline bool memo_holds(const MemoEntry *entry, const MemoInputs *inputs)
{
    uint64_t difference = entry->inputs.form ^ inputs->form;
#pragma GCC unroll 4
    for (size_t i = 0; i < MEMO_INPUTS_MAX; i++)
        difference |= (uint64_t)(entry->inputs.values[i] ^ inputs->values[i]);
    return difference == 0;
}
