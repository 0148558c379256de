#include "agg/values/range_field.h"
#include "agg/agg.h"
#include "mapping/interval.h"

enum { LOWER, UPPER, FURTHER, PART_COUNT };

typedef struct RangeDeriver {
    Deriver base;
    const RangeSteps *steps;
    Task *task;
    KeyConversion conversion;
    ValuesSource parts[PART_COUNT];
} RangeDeriver;

typedef struct RangeState {
    const RangeDeriver *deriver;
    ValuesReader parts[PART_COUNT];
} RangeState;

static void *open_ranges(const Deriver *base, const ViewSegment *segment, Arena *arena)
{
    RangeState *state = arena_new(arena, RangeState);
    state->deriver = (const RangeDeriver *)base;
    for (size_t i = 0; i < PART_COUNT; i++) {
        state->parts[i] = (ValuesReader){.source = &state->deriver->parts[i], .arena = arena};
        values_enter(&state->parts[i], segment);
    }
    return state;
}

static bool add_range(const RangeDeriver *deriver, KeyRange stored, uint32_t row, DerivedSink *sink,
                      Error *err)
{
    const RangeSteps *steps = deriver->steps;
    int64_t key = MAX(values_convert_key(deriver->conversion, stored.min), steps->kept.min);
    int64_t last = MIN(values_convert_key(deriver->conversion, stored.max), steps->kept.max);
    for (int64_t count = 1; key <= last; count++, key = steps->next(steps->context, key)) {
        if (!agg_check_bucket_count(count, steps->max_buckets, err) ||
            !derived_add_key(sink, row, key, err))
            return false;
    }
    return task_check(deriver->task, err);
}

static bool derive_ranges(void *context, const DocBatch *batch, UNUSED const float *scores,
                          DerivedSink *sink, Error *err)
{
    RangeState *state = context;
    ColumnValues lower, upper, further;
    if (!values_read_keys(&state->parts[LOWER], batch, &lower, err) ||
        !values_read_keys(&state->parts[UPPER], batch, &upper, err) ||
        !values_read_ordinals(&state->parts[FURTHER], batch, &further, err))
        return false;
    for (uint32_t i = 0, next = 0; i < MIN(lower.count, upper.count); i++) {
        uint32_t row = lower.rows ? lower.rows[i] : i;
        if (!add_range(state->deriver, (KeyRange){lower.keys[i], upper.keys[i]}, row, sink, err))
            return false;
        for (; next < further.count && (further.rows ? further.rows[next] : next) <= row; next++) {
            Str ends = values_terms_get(&state->parts[FURTHER].terms, further.ordinals[next]);
            if (ends.len != (size_t)2 * KEY_TERM_LEN)
                continue; /* The segment is damaged, and its check fails the search. */
            KeyRange span = {key_of_term(str_slice(ends, 0, KEY_TERM_LEN)),
                             key_of_term(str_skip(ends, KEY_TERM_LEN))};
            if (!add_range(state->deriver, span, row, sink, err))
                return false;
        }
    }
    return true;
}

bool values_spread_ranges(ValuesSource *source, const RangeSteps *steps, const ShardContext *shard,
                          Error *err)
{
    const Field *field = source->field;
    if (!field || !field_holds_intervals(field))
        return true;
    bool widens = value_kind_is_real(steps->kind) && !value_kind_is_real(field->format.kind);
    RangeDeriver deriver = {.base = {.open = open_ranges, .derive = derive_ranges},
                            .steps = steps,
                            .task = shard->task,
                            .conversion = widens ? KEYS_LONG_TO_REAL : KEYS_AS_STORED,
                            .parts = {
                                [LOWER] = {.field = field},
                                [UPPER] = {.field = &field->parts[INTERVAL_UPPER_PART]},
                                [FURTHER] = {.field = &field->parts[INTERVAL_FURTHER_PART],
                                             .format.kind = VALUE_STRING},
                            }};
    return values_source_derive(source, &deriver.base, steps->kind, shard, err);
}
