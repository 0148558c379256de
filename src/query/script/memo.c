/* A script can take another path only on a value that it reads. So documents that agree in every
 * field read so far have the same result, until a run reads a further field. */
#include "query/script/memo.h"
#include "base/hash.h"

/* It gives up once the runs outnumber the savings by more than it takes to fill the table. */
enum { SLOTS = 2048, PATIENCE = 2 * SLOTS };

typedef struct Slot {
    uint64_t key;
    double result;
} Slot;

struct ScriptMemo {
    SegmentDocs *docs;
    const ViewSegment *segment; /* These two say what keys mean. */
    size_t field_count;
    int64_t losses;
    Slot slots[SLOTS];
};

ScriptMemo *script_memo_create(SegmentDocs *docs)
{
    ScriptMemo *memo = arena_new(docs->arena, ScriptMemo);
    memo->docs = docs;
    return memo;
}

static bool is_current(const ScriptMemo *memo)
{
    return memo->segment == memo->docs->segment &&
           memo->field_count == segment_docs_input_count(memo->docs);
}

static void make_keys(ScriptMemo *memo, uint64_t *keys)
{
    SegmentDocs *docs = memo->docs;
    if (!is_current(memo))
        memset(memo->slots, 0, sizeof memo->slots);
    memo->segment = docs->segment;
    memo->field_count = docs->fields.len;
    if (is_current(memo))
        segment_docs_pack_values(docs, keys);
    else
        memo->losses = PATIENCE;
}

bool script_memo_run(ScriptMemo *memo, RowRunner *run, void *context, double *out, Error *err)
{
    uint64_t keys[WINDOW_DOCS] = {0};
    if (memo->losses < PATIENCE)
        make_keys(memo, keys);
    for (uint32_t row = 0, count = memo->docs->batch->count; row < count; row++) {
        uint64_t key = memo->losses < PATIENCE ? keys[row] : 0;
        Slot *slot = &memo->slots[hash_mix(key) % SLOTS];
        if (key && slot->key == key) {
            out[row] = slot->result;
            memo->losses--;
            continue;
        }
        if (!run(context, row, &out[row], err))
            return false;
        if (++memo->losses >= PATIENCE)
            continue;
        if (is_current(memo))
            *slot = (Slot){key, out[row]};
        else
            make_keys(memo, keys);
    }
    return true;
}
