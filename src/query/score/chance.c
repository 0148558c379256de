/* Random scores that stay the same for a seed. */
#include "base/hash.h"
#include "query/score/function.h"
#include "query/shard_identity.h"

typedef struct Chance {
    ScoreFunction base;
    uint64_t seed, salt;
    Str field;
} Chance;

typedef struct ChanceRun {
    FunctionRun base;
    const Column *column;
    TermsCursor *cursor; /* Ordinals change in a merge, so their terms are hashed. */
} ChanceRun;

static void chance_open(FunctionRun *base)
{
    ChanceRun *run = (ChanceRun *)base;
    Str field = ((const Chance *)base->function)->field;
    const SegmentField *stored = segment_field(base->workspace->segment->segment, field);
    run->column = stored ? stored->column : NULL;
    if (run->column && run->column->kind == COLUMN_ORDINAL && stored->terms) {
        run->cursor = terms_cursor_create(base->workspace->arena);
        terms_cursor_bind(run->cursor, stored->terms);
    }
}

/* It has no more bits than a float, so it does not round up to 1. */
static inline double draw(uint64_t salt, uint64_t key)
{
    return (double)(int32_t)(hash_mix(hash_mix(key) ^ salt) >> 40) * 0x1p-24;
}

SIMD_CLONES static void draw_by_place(uint64_t salt, uint64_t first, const DocBatch *batch,
                                      double *out)
{
    for (size_t i = 0, count = batch->count; i < count; i++)
        out[i] = draw(salt, first + batch->offsets[i]);
}

SIMD_CLONES static void draw_by_key(uint64_t salt, const int64_t *keys, size_t count, double *out)
{
    for (size_t i = 0; i < count; i++)
        out[i] = draw(salt, (uint64_t)keys[i]);
}

static bool chance_evaluate(FunctionRun *base, const DocBatch *batch, UNUSED const float *scores,
                            double *out, UNUSED Error *err)
{
    ChanceRun *run = (ChanceRun *)base;
    const Chance *chance = (const Chance *)base->function;
    if (chance->field.len == 0) {
        draw_by_place(chance->salt, base->workspace->segment->base + window_base(batch->window),
                      batch, out);
        return true;
    }
    ColumnValues values = {0};
    if (run->column)
        values = column_read_keys(workspace_reader(base->workspace, run->column), batch);
    if (values.count == batch->count && !values.rows && !run->cursor) {
        draw_by_key(chance->salt, values.keys, values.count, out);
        return true;
    }
    for (uint32_t i = 0; i < batch->count; i++)
        out[i] = draw(chance->salt, UINT64_MAX);
    for (uint32_t i = values.count; i-- > 0;) {
        uint64_t key = (uint64_t)values.keys[i];
        if (run->cursor && terms_seek_ordinal(run->cursor, (uint32_t)key))
            key = hash_bytes(terms_term(run->cursor).ptr, terms_term(run->cursor).len, 0);
        out[values.rows ? values.rows[i] : i] = draw(chance->salt, key);
    }
    return true;
}

static double chance_bound(UNUSED FunctionRun *run, UNUSED uint32_t window)
{
    return 1;
}

static void chance_describe(const ScoreFunction *function, Buf *out)
{
    const Chance *chance = (const Chance *)function;
    buf_format(out, "random score function (seed: %lld, field: %.*s)", (long long)chance->seed,
               STR_ARG(chance->field.len ? chance->field : STR("null")));
}

const ScoreFunction *function_of_chance(const ShardContext *shard, uint64_t seed, Str field)
{
    static const FunctionType type = {.run_size = sizeof(ChanceRun),
                                      .open = chance_open,
                                      .evaluate = chance_evaluate,
                                      .bound = chance_bound,
                                      .describe = chance_describe};
    /* Places and sequence numbers repeat from shard to shard. */
    uint64_t salt = context_salt(shard, hash_mix(seed));
    Chance *chance = arena_new(shard->arena, Chance);
    *chance = (Chance){{&type, false}, seed, salt, field};
    return &chance->base;
}
