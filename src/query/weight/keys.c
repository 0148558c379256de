/* Selects by numbers and dates, and by whether a field is there at all. */
#include "query/explain/explainer.h"
#include "query/weight/filters.h"

typedef struct KeysWeight {
    Weight base;
    Str field;
    bool may_have_index, real;
    KeyRangeList ranges;
} KeysWeight;

/* The most terms of a value index that are read just to count. */
enum { COUNTED_TERMS_MAX = 64 };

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

static bool select_from_index(const KeysWeight *keys, Selection *selection, Error *err)
{
    VEC_FOR_EACH(range, &keys->ranges) {
        char lower[KEY_TERM_LEN], upper[KEY_TERM_LEN];
        TermRange terms = {key_to_term(range->min, lower), key_to_term(range->max, upper), true,
                           true};
        if (!selection_add_range(selection, terms, err))
            return false;
        if (selection->too_costly)
            break;
    }
    return true;
}

static Matcher *keys_open(const Weight *weight, Workspace *workspace, UNUSED bool scored,
                          Error *err)
{
    const KeysWeight *keys = (const KeysWeight *)weight;
    const SegmentField *field = segment_field(workspace->segment->segment, keys->field);
    if (misses(keys, field))
        return matcher_none(workspace);
    if (keys->may_have_index && field->terms && !covers(keys, field->column)) {
        Selection selection =
            selection_start(weight, workspace->segment, field, true, workspace->arena);
        if (!select_from_index(keys, &selection, err))
            return NULL;
        if (!selection.too_costly)
            return selection_open_postings(&selection, workspace, err);
    }
    return matcher_of_keys(workspace, field->column, keys->ranges.items, keys->ranges.len, err);
}

static bool count_from_index(const KeysWeight *keys, const SegmentField *field, uint32_t *count)
{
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
        return keys->may_have_index && field->terms && count_from_index(keys, field, count);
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
    keys->real = field->schema.column == COLUMN_DOUBLE || field->schema.column == COLUMN_FLOAT;
    keys->base.explainer = &explainer;
    return &keys->base;
}

Weight *weight_of_presence(Binding binding, const Field *field)
{
    if (field->is_constant || field->term_prefix.len)
        return weight_of_prefix(binding, field, STR(""));
    KeyRangeList everything = {0};
    vec_push(binding.shard->arena, &everything, KEY_RANGE_ALL);
    return weight_of_keys(binding, field, everything);
}
