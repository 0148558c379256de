/* An ascending rank is the key itself, and a descending one its complement. A term's key is four
 * times its ordinal plus three, which leaves room below it for terms that the segment lacks: those
 * before, equal to and after the sort's `missing` term. */
#include "collect/ranker.h"
#include "collect/geo_distance.h"
#include "collect/script_sort.h"
#include "segment/fielddata.h"
#include <math.h>

enum { TERM_STEP = 4, TERM_PRESENT = 3, NANOS_IN_MILLI = 1000000 };

static int64_t flip_of(const Ranker *ranker)
{
    return -(int64_t)ranker->key->spec->descending;
}

static KeyRange directed(const Ranker *ranker, KeyRange range)
{
    return ranker->key->spec->descending ? (KeyRange){~range.max, ~range.min} : range;
}

static bool has_terms(const Ranker *ranker)
{
    return value_kind_has_terms(ranker->key->format.kind);
}

static int64_t saturate(double value)
{
    return value >= 0x1p63 ? INT64_MAX : value > -0x1p63 ? (int64_t)value : INT64_MIN;
}

static int64_t cast_key(int64_t key, ValueKind from, ValueKind to)
{
    if (value_kind_is_real(from) != value_kind_is_real(to))
        return value_kind_is_real(to) ? key_from_double((double)key) : saturate(key_to_double(key));
    if (from == VALUE_DATE_NANOS && to == VALUE_DATE)
        return key / NANOS_IN_MILLI;
    int64_t nanos;
    if (from == VALUE_DATE && to == VALUE_DATE_NANOS)
        return __builtin_mul_overflow(key, NANOS_IN_MILLI, &nanos)
                   ? (key < 0 ? INT64_MIN : INT64_MAX)
                   : nanos;
    return key;
}

void ranker_init(Ranker *ranker, const BoundKey *key, Arena *arena)
{
    *ranker = (Ranker){.key = key, .arena = arena};
    if (key->field)
        ranker->reader = column_reader_create(arena);
    if (key->field && has_terms(ranker))
        ranker->cursor = terms_cursor_create(arena);
    if (key->script)
        ranker->script = script_keys_create(key, arena);
    if (key->nested)
        ranker->nested = nested_values_create(key->nested, key->spec->mode == MODE_MEDIAN, arena);
}

void ranker_enter_segment(Ranker *ranker, const ViewSegment *segment)
{
    const BoundKey *key = ranker->key;
    const Segment *holder =
        ranker->nested ? nested_values_enter(ranker->nested, segment) : segment->segment;
    const SegmentField *stored =
        key->field ? segment_values(holder, key->field->schema.name) : NULL;
    ranker->segment = segment;
    if (ranker->script)
        script_keys_enter(ranker->script, segment);
    ranker->column = stored ? stored->column : NULL;
    ranker->terms = stored && has_terms(ranker) ? stored->terms : NULL;
    if (ranker->column) {
        column_reader_bind(ranker->reader, ranker->column);
        ranker->follows_keys =
            key->format.kind == key->field->format.kind &&
            ((ranker->column->single && !ranker->nested) || key->spec->mode <= MODE_MAX);
    }
    if (ranker->terms)
        terms_cursor_bind(ranker->cursor, ranker->terms);
    ranker->run = term_run_find(ranker->terms, key->field ? key->field->term_prefix : STR_NONE,
                                ranker->arena);
    if (ranker->column && ranker->run.prefix.len) {
        column_reader_restrict(ranker->reader, ranker->run.first, ranker->run.count);
        ranker->follows_keys = false;
    }
    if (key->spec->source == SORT_BY_FIELD)
        ranker->missing = ranker_rank_of(ranker, &key->missing);
}

bool ranker_is_windowed(const Ranker *ranker)
{
    return ranker->script && has_terms(ranker);
}

void ranker_enter_window(Ranker *ranker, uint32_t window, WindowBits *docs, const float *scores,
                         const SortValue *worst)
{
    if (ranker_is_windowed(ranker))
        script_keys_prepare(ranker->script, window, docs, scores, worst);
}

static int64_t term_key(Ranker *ranker, Str term)
{
    if (ranker->script) {
        bool present;
        int64_t place = script_keys_find(ranker->script, term, &present);
        return place * TERM_STEP + (present ? TERM_PRESENT : 1);
    }
    int64_t below = ranker->run.count;
    Str stored = term_with_prefix(ranker->run.prefix, term, ranker->arena);
    if (ranker->terms && terms_seek_ceiling(ranker->cursor, stored)) {
        below = terms_info(ranker->cursor)->ordinal - ranker->run.first;
        if (str_equals(terms_term(ranker->cursor), stored))
            return below * TERM_STEP + TERM_PRESENT;
    }
    int order = str_compare(term, ranker->key->missing.term);
    return below * TERM_STEP + 1 + COMPARE(order, 0);
}

int64_t ranker_rank_of(Ranker *ranker, const SortValue *value)
{
    if (value->type == SORT_NO_TERM)
        return ranker->key->spec->missing_first ? INT64_MIN : INT64_MAX;
    if (value->type == SORT_TERM)
        return term_key(ranker, value->term) ^ flip_of(ranker);
    /* A scroll over several indices may bring a number of another type. */
    ValueKind own = value_kind_is_real(ranker->key->format.kind) ? VALUE_DOUBLE : VALUE_LONG;
    return cast_key(value->key, value->type == SORT_REAL ? VALUE_DOUBLE : VALUE_LONG, own) ^
           flip_of(ranker);
}

int64_t ranker_rank_at_or_before(Ranker *ranker, const SortValue *value, bool *is_exact)
{
    int64_t rank = ranker_rank_of(ranker, value);
    if (has_terms(ranker))
        return rank;
    SortValue nearest = ranker_value_of(ranker, rank);
    int order = sort_compare((Sort){ranker->key->spec, 1}, &nearest, value);
    *is_exact = order == 0;
    return rank - (order > 0 && rank > INT64_MIN);
}

SortValue ranker_value_of(Ranker *ranker, int64_t rank)
{
    int64_t key = rank ^ flip_of(ranker);
    if (!has_terms(ranker))
        return (SortValue){.type =
                               value_kind_is_real(ranker->key->format.kind) ? SORT_REAL : SORT_LONG,
                           .key = key};
    if (ranker->script)
        return (SortValue){
            .type = SORT_TERM,
            .term = arena_copy_str(
                ranker->arena, script_keys_string(ranker->script, (uint32_t)(key / TERM_STEP)))};
    if (rank == ranker->missing || !ranker->terms ||
        !terms_seek_ordinal(ranker->cursor, ranker->run.first + (uint32_t)(key / TERM_STEP)))
        return ranker->key->missing;
    Str term = terms_term(ranker->cursor);
    term = str_skip(term, MIN(ranker->run.prefix.len, term.len));
    return (SortValue){.type = SORT_TERM, .term = arena_copy_str(ranker->arena, term)};
}

static int64_t combine_reals(const int64_t *keys, uint32_t count, bool average, ValueKind kind)
{
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += key_to_double(keys[i]);
    double result = average ? sum / count : sum;
    return key_from_double(kind == VALUE_FLOAT ? (float)result : result);
}

static int64_t combine_longs(const int64_t *keys, uint32_t count, bool average)
{
    uint64_t sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += (uint64_t)keys[i];
    return average && count > 1 ? saturate(floor((double)(int64_t)sum / count + 0.5))
                                : (int64_t)sum;
}

static int64_t combine_unsigned(const int64_t *keys, uint32_t count, bool average)
{
    unsigned __int128 sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += key_to_unsigned(keys[i]);
    return key_from_unsigned(
        (uint64_t)(average && count ? (sum + count / 2) / count : MIN(sum, UINT64_MAX)));
}

int64_t sort_mode_choose(SortMode mode, ValueKind kind, const int64_t *keys, uint32_t count)
{
    if (mode <= MODE_MAX)
        return keys[mode == MODE_MIN ? 0 : count - 1];
    if (mode == MODE_MEDIAN) {
        keys += (count - 1) / 2;
        count = 2 - count % 2;
    }
    if (kind == VALUE_UNSIGNED)
        return combine_unsigned(keys, count, mode != MODE_SUM);
    return value_kind_is_real(kind) ? combine_reals(keys, count, mode != MODE_SUM, kind)
                                    : combine_longs(keys, count, mode != MODE_SUM);
}

static void read_field(Ranker *ranker, const DocBatch *batch, int64_t *ranks)
{
    const BoundKey *key = ranker->key;
    ColumnValues values = !ranker->column ? (ColumnValues){0}
                          : ranker->nested
                              ? nested_values_read(ranker->nested, ranker->reader, batch)
                              : column_read_keys(ranker->reader, batch);
    int64_t flip = flip_of(ranker);
    int shift = has_terms(ranker) ? 2 : 0;
    int64_t low_bits = has_terms(ranker) ? TERM_PRESENT : 0;
    if (!values.rows && values.count == batch->count && ranker->follows_keys) {
        for (uint32_t i = 0; i < values.count; i++)
            ranks[i] = ((int64_t)((uint64_t)values.keys[i] << shift) | low_bits) ^ flip;
        return;
    }
    for (uint32_t i = 0; i < batch->count; i++)
        ranks[i] = ranker->missing;
    for (uint32_t start = 0, end = 1; start < values.count; start = end++) {
        while (values.rows && end < values.count && values.rows[end] == values.rows[start])
            end++;
        int64_t chosen =
            key->spec->geo
                ? geo_sort_key(key->spec, values.keys + start, end - start, ranker->arena)
                : cast_key(sort_mode_choose(key->spec->mode, key->field->format.kind,
                                            values.keys + start, end - start),
                           key->field->format.kind, key->format.kind);
        ranks[values.rows ? values.rows[start] : start] =
            ((int64_t)((uint64_t)chosen << shift) | low_bits) ^ flip;
    }
}

void ranker_read(Ranker *ranker, const DocBatch *batch, const float *scores, int64_t *ranks)
{
    const SortKey *spec = ranker->key->spec;
    int64_t base = ranker->key->first_doc + ranker->segment->base + window_base(batch->window);
    int64_t flip = flip_of(ranker);
    if (spec->source == SORT_BY_FIELD) {
        read_field(ranker, batch, ranks);
    } else if (ranker->script) {
        script_keys_read(ranker->script, batch, scores, ranks);
        bool terms = has_terms(ranker);
        for (uint32_t i = 0; i < batch->count; i++)
            ranks[i] = (terms ? ranks[i] * TERM_STEP + TERM_PRESENT : ranks[i]) ^ flip;
    } else if (spec->source == SORT_BY_DOC) {
        for (uint32_t i = 0; i < batch->count; i++)
            ranks[i] = (base + batch->offsets[i]) ^ flip;
    } else {
        for (uint32_t i = 0; i < batch->count; i++)
            ranks[i] = rank_of_score(scores[batch->offsets[i]], spec->descending);
    }
}

static bool summarize(const Ranker *ranker, uint32_t window, BlockSummary *summary)
{
    const Column *column = ranker->column;
    if (ranker->nested)
        return nested_values_bounds(ranker->nested, column, window, &summary->bounds);
    if (window != NO_WINDOW)
        return column_summary(column, window, summary);
    *summary = (BlockSummary){.bounds = column->bounds, .doc_count = column->doc_count};
    return true;
}

static KeyRange field_bounds(const Ranker *ranker, uint32_t window, uint32_t docs)
{
    const Column *column = ranker->column;
    BlockSummary summary = {0};
    if (!column || !summarize(ranker, window, &summary))
        return (KeyRange){ranker->missing, ranker->missing};
    if (!ranker->follows_keys)
        return KEY_RANGE_ALL;
    KeyRange keys = summary.bounds;
    if (has_terms(ranker))
        keys = (KeyRange){keys.min * TERM_STEP + TERM_PRESENT, keys.max * TERM_STEP + TERM_PRESENT};
    KeyRange ranks = directed(ranker, keys);
    if (summary.doc_count < docs)
        ranks = (KeyRange){MIN(ranks.min, ranker->missing), MAX(ranks.max, ranker->missing)};
    return ranks;
}

KeyRange ranker_bounds(const Ranker *ranker, uint32_t window)
{
    const ViewSegment *segment = ranker->segment;
    uint32_t docs = window == NO_WINDOW ? segment->doc_count : view_window_docs(segment, window);
    int64_t first =
        ranker->key->first_doc + segment->base + (window == NO_WINDOW ? 0 : window_base(window));
    switch (ranker->key->spec->source) {
    case SORT_BY_FIELD:
        return field_bounds(ranker, window, docs);
    case SORT_BY_DOC:
        return directed(ranker, (KeyRange){first, first + docs - 1});
    default:
        return KEY_RANGE_ALL;
    }
}

void ranker_narrow(Ranker *ranker, uint32_t window, KeyRange ranks, WindowBits *docs)
{
    bool missing_wanted = ranks.min <= ranker->missing && ranker->missing <= ranks.max;
    const SortKey *spec = ranker->key->spec;
    if (spec->geo && !spec->descending && ranker->column && !ranker->nested)
        geo_sort_narrow(spec, ranks.max, ranker->reader, window, docs);
    if (!ranker->column || !ranker->follows_keys || ranker->nested ||
        (missing_wanted && !ranker->column->dense))
        return;
    KeyRange keys = directed(ranker, ranks);
    if (has_terms(ranker))
        keys = (KeyRange){MAX(keys.min, 0) / TERM_STEP,
                          keys.max < TERM_PRESENT ? -1 : (keys.max - TERM_PRESENT) / TERM_STEP};
    column_keep_range(ranker->reader, window, keys, docs);
}

bool ranker_follows_order(const Ranker *ranker, const OrderKey *key)
{
    const SortKey *spec = ranker->key->spec;
    const Column *column = ranker->column;
    if (!ranker->key->field || ranker->nested ||
        !str_equals(ranker->key->field->schema.name, key->field))
        return false;
    if (!column)
        return true;
    if (!ranker->follows_keys || spec->descending != key->descending ||
        (!column->single && (spec->mode == MODE_MAX) != key->by_max))
        return false;
    if (column->dense)
        return true;
    /* A number's stand-in for a missing value must not tie with a real one. */
    KeyRange ranks = directed(ranker, column->bounds);
    return !spec->missing && spec->missing_first == key->missing_first &&
           (has_terms(ranker) ||
            (key->missing_first ? ranker->missing < ranks.min : ranker->missing > ranks.max));
}
