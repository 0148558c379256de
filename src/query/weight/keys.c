/* Selects by numbers and dates, and by whether a field is there at all. */
#include "query/explain/explainer.h"
#include "query/weight/filters.h"

typedef struct KeysWeight {
    Weight base;
    Str field;
    bool may_have_index, real;
    KeyRangeList ranges;
    const TermRange *terms; /* The same ranges, in a value index. */
} KeysWeight;

/* The most terms of a value index that are read just to count. */
enum { COUNTED_TERMS_MAX = 64 };
/* A range is scanned until that has cost this fraction of reading the value index. */
enum { SCAN_SHARE_DIVISOR = 4 };

static bool covers(const KeysWeight *keys, const Column *column)
{
    KeyRange first = keys->ranges.items[0];
    return first.min <= column->bounds.min && first.max >= column->bounds.max;
}

static bool misses(const KeysWeight *keys, const SegmentField *field)
{
    return !field || field->column->doc_count == 0 ||
           keys->ranges.items[0].min > field->column->bounds.max ||
           keys->ranges.items[keys->ranges.len - 1].max < field->column->bounds.min;
}

/* NULL in `matcher` if a scan is cheaper. */
static bool open_index(const KeysWeight *keys, const SegmentField *field, Workspace *workspace,
                       Matcher **matcher, Error *err)
{
    Selection selection =
        selection_start(&keys->base, workspace->segment, field, true, workspace->arena);
    for (size_t i = 0; i < keys->ranges.len && !selection.too_costly; i++)
        if (!selection_add_range(&selection, keys->terms[i], err))
            return false;
    selection_end_ranges(&selection);
    *matcher = selection.too_costly ? NULL : selection_open_postings(&selection, workspace, err);
    return selection.too_costly || *matcher;
}

static Matcher *open_index_late(void *context, Workspace *workspace)
{
    const KeysWeight *keys = context;
    Matcher *matcher = NULL;
    Error err;
    if (!open_index(keys, segment_field(workspace->segment->segment, keys->field), workspace,
                    &matcher, &err))
        context_fail(keys->base.shard, &err);
    return matcher;
}

static bool is_one_span(const KeysWeight *keys)
{
    return keys->ranges.len == 1 && keys->ranges.items[0].min != keys->ranges.items[0].max;
}

/* The number of distinct keys in the weight's one range, and what their postings would cost. */
static uint64_t count_keys(const KeysWeight *keys, const ViewSegment *segment,
                           const SegmentField *field, Arena *arena, uint64_t *cost)
{
    Selection selection = selection_start(&keys->base, segment, field, true, arena);
    KeyRange ordinals = selection_ordinals_of(&selection, keys->terms[0]);
    uint64_t count = (uint64_t)MAX(ordinals.max + 1 - ordinals.min, 0);
    *cost = selection_cost_in_windows(&selection, count);
    return count;
}

static Matcher *keys_open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                          Error *err)
{
    const KeysWeight *keys = (const KeysWeight *)weight;
    const SegmentField *field = segment_field(workspace->segment->segment, keys->field);
    if (misses(keys, field))
        return matcher_none(workspace);
    bool has_index = keys->may_have_index && field->terms && !covers(keys, field->column);
    uint64_t cost = 0;
    if (has_index && is_one_span(keys))
        count_keys(keys, workspace->segment, field, workspace->arena, &cost);
    uint64_t allowance = cost / SCAN_SHARE_DIVISOR;
    Matcher *matcher = NULL;
    if (has_index && allowance == 0 &&
        (!open_index(keys, field, workspace, &matcher, err) || matcher))
        return matcher;
    matcher = matcher_of_keys(workspace, field->column, keys->ranges.items, keys->ranges.len, err);
    if (!matcher || allowance == 0 || cost >= matcher->window_count)
        return matcher;
    return matcher_deferring(matcher, (uint32_t)allowance, open_index_late, (void *)keys);
}

static bool count_from_index(const KeysWeight *keys, const ViewSegment *segment,
                             const SegmentField *field, uint32_t *count)
{
    if (is_one_span(keys) && field->column->single &&
        field->terms->count == field->column->doc_count) {
        Arena *scratch = arena_create(NULL);
        uint64_t cost;
        *count = (uint32_t)count_keys(keys, segment, field, scratch, &cost);
        arena_free(scratch);
        return true;
    }
    if (keys->ranges.len > COUNTED_TERMS_MAX || (keys->ranges.len > 1 && !field->column->single))
        return false;
    *count = 0;
    VEC_FOR_EACH(range, &keys->ranges) {
        char bytes[KEY_TERM_LEN];
        TermInfo info;
        if (range->min != range->max)
            return false;
        if (terms_find(field->terms, key_to_term(range->min, bytes), &info))
            *count += info.doc_freq;
    }
    return true;
}

static bool keys_count(const Weight *weight, const ViewSegment *segment, uint32_t *count)
{
    const KeysWeight *keys = (const KeysWeight *)weight;
    const SegmentField *field = segment_field(segment->segment, keys->field);
    if (misses(keys, field))
        *count = 0;
    else if (covers(keys, field->column))
        *count = field->column->doc_count;
    else
        return keys->may_have_index && field->terms &&
               count_from_index(keys, segment, field, count);
    return true;
}

static void describe_key(const KeysWeight *keys, int64_t key, Buf *out)
{
    if (!keys->real)
        buf_format(out, "%lld", (long long)key);
    else if (key == INT64_MIN || key == INT64_MAX)
        buf_append_str(out, key < 0 ? STR("-Infinity") : STR("Infinity"));
    else
        buf_format(out, "%s", double_text(key_to_double(key)).text);
}

static void keys_describe(const Weight *weight, UNUSED bool scored, Buf *out)
{
    const KeysWeight *keys = (const KeysWeight *)weight;
    bool several = keys->ranges.len > 1;
    if (keys->ranges.items[0].min == INT64_MIN && keys->ranges.items[0].max == INT64_MAX) {
        buf_format(out, "FieldExistsQuery [field=%.*s]", STR_ARG(keys->field));
        return;
    }
    buf_format(out, "%.*s:%s", STR_ARG(keys->field), several ? "{" : "");
    VEC_FOR_EACH(range, &keys->ranges) {
        bool alone = several && range->min == range->max;
        buf_format(out, "%s%s", range == keys->ranges.items ? "" : " ", alone ? "" : "[");
        describe_key(keys, range->min, out);
        if (alone)
            continue;
        buf_append_str(out, STR(" TO "));
        describe_key(keys, range->max, out);
        buf_append_char(out, ']');
    }
    if (several)
        buf_append_char(out, '}');
}

static const TermRange *as_terms(KeyRangeList ranges, Arena *arena)
{
    TermRange *terms = arena_alloc_raw(arena, ranges.len * sizeof *terms);
    char *bytes = arena_alloc_raw(arena, ranges.len * 2 * KEY_TERM_LEN);
    for (size_t i = 0; i < ranges.len; i++, bytes += (size_t)2 * KEY_TERM_LEN)
        terms[i] = (TermRange){key_to_term(ranges.items[i].min, bytes),
                               key_to_term(ranges.items[i].max, bytes + KEY_TERM_LEN), true, true};
    return terms;
}

Weight *weight_of_keys(Binding binding, const Field *field, KeyRangeList ranges)
{
    static const WeightType type = {keys_open, keys_count};
    static const Explainer explainer = {.describe = keys_describe};
    key_ranges_normalize(&ranges);
    if (ranges.len == 0)
        return weight_none(binding);
    KeysWeight *keys = weight_create(binding, &type, sizeof *keys);
    keys->field = field->schema.name;
    keys->may_have_index =
        field->schema.column == COLUMN_LONG && field->format.kind != VALUE_BOOLEAN;
    keys->ranges = ranges;
    keys->terms = keys->may_have_index ? as_terms(ranges, binding.shard->arena) : NULL;
    keys->real = field->schema.column == COLUMN_DOUBLE || field->schema.column == COLUMN_FLOAT;
    keys->base.explainer = &explainer;
    return &keys->base;
}

Weight *weight_of_presence(Binding binding, const Field *field)
{
    if (field->is_constant || field->term_prefix.len)
        return weight_of_prefix(binding, field, STR(""));
    if (field->in_time_series && field->schema.id == META_ID) /* It has no column. */
        return weight_all(binding);
    KeyRangeList everything = {0};
    vec_push(binding.shard->arena, &everything, KEY_RANGE_ALL);
    return weight_of_keys(binding, field, everything);
}
