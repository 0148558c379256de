#include "node/admin/downsample/interval.h"
#include <stdlib.h>

typedef struct SampledColumn {
    size_t field;
    const Column *column;
    Submetric submetric; /* SUBMETRIC_KINDS for plain values. */
} SampledColumn;

struct SampledColumns {
    VEC(SampledColumn) fields;
    const Column *doc_counts;
};

static const Column *column_of(const Segment *segment, Str name)
{
    const SegmentField *stored = segment_field(segment, name);
    return stored ? stored->column : NULL;
}

const SampledColumns *sampled_columns(const DownsampleDesign *design, const Segment *segment,
                                      Arena *arena)
{
    SampledColumns *columns = arena_new(arena, SampledColumns);
    columns->doc_counts = column_of(segment, DOC_COUNT_FIELD);
    for (size_t i = 0; i < design->fields.len; i++) {
        const SampledField *sampled = &design->fields.items[i];
        bool has_parts = sampled->role == ROLE_GAUGE && field_is_preaggregated(sampled->field);
        for (Submetric kind = 0; kind < (has_parts ? SUBMETRIC_KINDS : 1); kind++) {
            const Field *part = has_parts ? field_submetric(sampled->field, kind) : sampled->field;
            const Column *column = part ? column_of(segment, part->schema.name) : NULL;
            if (column && sampled->role != ROLE_DIMENSION)
                vec_push(arena, &columns->fields,
                         (SampledColumn){i, column, has_parts ? kind : SUBMETRIC_KINDS});
        }
    }
    return columns;
}

void sample_init(IntervalSample *sample, const DownsampleDesign *design, Arena *arena)
{
    *sample = (IntervalSample){design, arena, column_reader_create(arena),
                               .states = arena_array(arena, FieldState, design->fields.len + 1)};
}

void sample_begin(IntervalSample *sample, int64_t start, bool new_series)
{
    for (FieldState *state = sample->states; state < sample->states + sample->design->fields.len;
         state++)
        *state = (FieldState){.min = INFINITY,
                              .max = -INFINITY,
                              .has_key = state->has_key && !new_series,
                              .key = state->key};
    sample->start = start;
    sample->doc_count = 0;
    sample->labelled.len = sample->resets.len = 0;
}

static void add_gauge(FieldState *state, const Field *field, Submetric only, ColumnValues values)
{
    bool is_plain = only == SUBMETRIC_KINDS;
    ValueKind kind = field->format.kind;
    for (uint32_t i = 0; i < values.count; i++) {
        int64_t key = values.keys[i];
        double value = value_kind_is_real(kind) ? key_to_double(key)
                       : kind == VALUE_UNSIGNED ? (double)key_to_unsigned(key)
                                                : (double)key;
        if (is_plain || only == SUBMETRIC_MIN)
            state->min = MIN(state->min, value);
        if (is_plain || only == SUBMETRIC_MAX)
            state->max = MAX(state->max, value);
        if (is_plain || only == SUBMETRIC_SUM)
            sum_add(&state->sum, value);
        state->count += is_plain ? 1 : only == SUBMETRIC_COUNT ? value : 0;
    }
}

/* Of several values in one point, the least counts. */
static void add_counter(IntervalSample *sample, size_t field, const Stretch *stretch,
                        ColumnValues values)
{
    FieldState *state = &sample->states[field];
    for (uint32_t i = 0; i < values.count; i++) {
        if (values.rows && i > 0 && values.rows[i] == values.rows[i - 1])
            continue;
        ResetValue value = {stretch->times[values.rows ? values.rows[i] : i], values.keys[i],
                            field};
        bool fell = state->has_key && value.key > state->key;
        /* The first value of a newer interval is in that one's point already. */
        if (fell && state->present && !state->key_is_listed)
            vec_push(sample->arena, &sample->resets, (ResetValue){state->time, state->key, field});
        if (fell)
            vec_push(sample->arena, &sample->resets, value);
        *state = (FieldState){.present = true,
                              .has_key = true,
                              .key = value.key,
                              .time = value.time,
                              .key_is_listed = fell};
    }
}

static uint32_t doc_at(const Stretch *stretch, uint32_t row)
{
    return window_base(stretch->docs.window) + stretch->docs.offsets[row];
}

/* Adds the row to `rows` if it is the first to have the label. */
static void find_label(IntervalSample *sample, const SampledColumn *label, const Stretch *stretch,
                       WindowBits *rows)
{
    WindowBits present;
    window_fill(&present, WINDOW_DOCS);
    if (!label->column->dense) {
        column_reader_bind(sample->reader, label->column);
        column_keep_present(sample->reader, stretch->docs.window, &present);
    }
    bool *found = &sample->states[label->field].present;
    for (uint32_t row = 0; !*found && row < stretch->docs.count; row++) {
        *found = window_has(&present, stretch->docs.offsets[row]);
        if (*found)
            window_add(rows, row);
    }
}

static bool read_keys(IntervalSample *sample, const Column *column, const Stretch *stretch,
                      ColumnValues *values, Error *err)
{
    column_reader_bind(sample->reader, column);
    if (!column_reserve_batch(sample->reader, &stretch->docs, err))
        return false;
    *values = column_read_keys(sample->reader, &stretch->docs);
    return true;
}

static bool add_metric(IntervalSample *sample, const SampledColumn *metric, const Stretch *stretch,
                       Error *err)
{
    const SampledField *sampled = &sample->design->fields.items[metric->field];
    FieldState *state = &sample->states[metric->field];
    ColumnValues values;
    if (!read_keys(sample, metric->column, stretch, &values, err))
        return false;
    if (values.count == 0)
        return true;
    if (sampled->role == ROLE_COUNTER)
        add_counter(sample, metric->field, stretch, values);
    else if (sampled->role == ROLE_GAUGE)
        add_gauge(state, sampled->field, metric->submetric, values);
    else
        state->key = values.keys[0];
    state->present = true;
    return true;
}

bool sample_add(IntervalSample *sample, const SampledColumns *columns, const Stretch *stretch,
                Error *err)
{
    WindowBits rows = {0};
    if (sample->labelled.len == 0)
        window_add(&rows, 0);
    VEC_FOR_EACH(column, &columns->fields) {
        FieldRole role = sample->design->fields.items[column->field].role;
        if ((role == ROLE_LABEL || role == ROLE_LATEST) && sample->states[column->field].present)
            continue;
        if (role == ROLE_LABEL)
            find_label(sample, column, stretch, &rows);
        else if (!add_metric(sample, column, stretch, err))
            return false;
    }
    WINDOW_FOR_EACH(row, &rows)
        vec_push(sample->arena, &sample->labelled,
                 (PointRef){stretch->segment, doc_at(stretch, row)});
    ColumnValues counts = {0};
    if (columns->doc_counts && !read_keys(sample, columns->doc_counts, stretch, &counts, err))
        return false;
    sample->doc_count += stretch->docs.count;
    for (uint32_t i = 0; i < counts.count; i++)
        sample->doc_count += counts.keys[i] - 1;
    return true;
}

static int compare_resets(const void *left, const void *right)
{
    const ResetValue *a = left, *b = right;
    return a->time != b->time ? COMPARE(a->time, b->time) : COMPARE(a->field, b->field);
}

void sample_end(IntervalSample *sample)
{
    size_t kept = 0;
    VEC_FOR_EACH(reset, &sample->resets) {
        if (reset->time != sample->states[reset->field].time)
            sample->resets.items[kept++] = *reset;
    }
    sample->resets.len = kept;
    if (kept > 1)
        qsort(sample->resets.items, kept, sizeof(ResetValue), compare_resets);
}
