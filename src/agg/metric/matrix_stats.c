/* `matrix_stats`, of the documents that have a value in every field. A result is their moments. */
#include "agg/agg.h"
#include "codec/sketch/moments.h"
#include "collect/sort.h"
#include <math.h>
#include <unicode/utf16.h>
#include <unicode/utf8.h>

typedef struct MatrixAgg {
    Agg base;
    VEC(ValuesSpec) fields; /* In the order of the reply. */
    SortMode mode;
} MatrixAgg;

typedef struct MatrixBound {
    BoundAgg base;
    ValuesSource *sources;
} MatrixBound;

typedef struct MatrixCollector {
    Collector base;
    ValuesReader *readers;
    double **columns;
    VEC(double) moments; /* One after another, by owner. */
} MatrixCollector;

static ValuesSpec *find_field(const MatrixAgg *agg, Str name)
{
    VEC_FOR_EACH(field, &agg->fields) {
        if (str_equals(field->field, name))
            return field;
    }
    return NULL;
}

/* Elasticsearch lists the fields as a Java hash map holds them, and clients go by position. */
static uint32_t java_map_slot(Str name, size_t entries)
{
    uint32_t hash = 0, slots = 16;
    for (int32_t at = 0, len = (int32_t)name.len; at < len;) {
        UChar32 character;
        U8_NEXT_OR_FFFD((const uint8_t *)name.ptr, at, len, character);
        if (character > 0xffff)
            hash = hash * 31 + U16_LEAD(character);
        hash = hash * 31 + (character > 0xffff ? U16_TRAIL(character) : (uint32_t)character);
    }
    while (entries > slots / 4 * 3)
        slots *= 2;
    return (hash ^ hash >> 16) & (slots - 1);
}

static bool parse_fields(MatrixAgg *agg, Arena *arena, const Json *json, Error *err)
{
    StrList names = {0};
    if (json && !json_read_strings(json, arena, &names, err))
        return false;
    if (names.len == 0 || names.len > MOMENTS_MAX_VARIABLES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[matrix_stats] needs 1 to %d [fields]",
                         MOMENTS_MAX_VARIABLES);
    VEC_FOR_EACH(name, &names) {
        if (find_field(agg, *name))
            continue;
        uint32_t slot = java_map_slot(*name, names.len);
        vec_push(arena, &agg->fields, (ValuesSpec){0});
        ValuesSpec *place = &agg->fields.items[agg->fields.len - 1];
        for (; place > agg->fields.items && java_map_slot(place[-1].field, names.len) > slot;
             place--)
            *place = place[-1];
        *place = (ValuesSpec){.field = *name};
    }
    return true;
}

static bool parse_missing(MatrixAgg *agg, const Json *json, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        ValuesSpec *field = find_field(agg, member->key);
        if (!agg_option_expect_scalar("matrix_stats", member, err))
            return false;
        if (field)
            field->missing = member;
    }
    return true;
}

static bool read_option(MatrixAgg *agg, const Json *member, Error *err)
{
    static const char *const modes[] = {
        [MODE_MIN] = "min", [MODE_MAX] = "max",       [MODE_SUM] = "sum",
        [MODE_AVG] = "avg", [MODE_MEDIAN] = "median", NULL};
    if (json_key_is(member, "missing"))
        return parse_missing(agg, member, err);
    if (json_key_is(member, "mode")) {
        int mode = MODE_AVG;
        bool ok = json_read_choice(member, modes, &mode, err);
        agg->mode = (SortMode)mode;
        return ok;
    }
    return json_key_is(member, "fields") ||
           error_set(err, ERR_PARSING, "Unexpected token %s [%.*s] in [%.*s].%s",
                     json_token_name(member), STR_ARG(member->key), STR_ARG(agg->base.name),
                     json_key_is(member, "script")
                         ? " Multi-field aggregations do not support scripts."
                         : "");
}

static bool matrix_parse(Agg *base, Arena *arena, const Json *body, Error *err)
{
    MatrixAgg *agg = (MatrixAgg *)base;
    agg->mode = MODE_AVG;
    if (!parse_fields(agg, arena, json_get(body, "fields"), err))
        return false;
    JSON_FOR_EACH(member, body) {
        if (!read_option(agg, member, err))
            return false;
    }
    return true;
}

static bool matrix_bind(BoundAgg *base, const ShardContext *shard, Error *err)
{
    const MatrixAgg *agg = (const MatrixAgg *)base->agg;
    MatrixBound *bound = (MatrixBound *)base;
    bound->sources = arena_array(shard->arena, ValuesSource, agg->fields.len);
    for (size_t i = 0; i < agg->fields.len; i++) {
        if (!values_source_bind(&bound->sources[i], &agg->fields.items[i], VALUES_NUMBERS,
                                "matrix_stats", shard, err))
            return false;
    }
    return true;
}

static size_t field_count(const Agg *agg)
{
    return ((const MatrixAgg *)agg)->fields.len;
}

static bool matrix_enter(Collector *base, Error *err)
{
    MatrixCollector *collector = (MatrixCollector *)base;
    size_t count = field_count(base->agg);
    if (!collector->readers) {
        collector->readers = arena_array(base->arena, ValuesReader, count);
        collector->columns = arena_array(base->arena, double *, count);
    }
    for (size_t i = 0; i < count; i++) {
        if (!collector->columns[i] &&
            !(collector->columns[i] = agg_raw_array(base->arena, double, WINDOW_DOCS, err)))
            return false;
        collector->readers[i].source = &((const MatrixBound *)base->bound)->sources[i];
        collector->readers[i].arena = base->arena;
        values_enter(&collector->readers[i], base->run->segment);
    }
    return true;
}

/* Of a document's ascending values. */
static double choose(SortMode mode, const double *values, uint32_t count)
{
    if (mode <= MODE_MAX)
        return values[mode == MODE_MIN ? 0 : count - 1];
    if (mode == MODE_MEDIAN)
        return values[(count - 1) / 2] / 2 + values[count / 2] / 2;
    double sum = 0;
    for (uint32_t i = 0; i < count; i++)
        sum += values[i];
    return mode == MODE_SUM ? sum : sum / count;
}

/* One value for each row, or NaN. */
static void fill_column(double *column, uint32_t row_count, ColumnValues values, SortMode mode)
{
    for (uint32_t row = 0, at = 0; row < row_count; row++) {
        uint32_t first = at;
        while (at < values.count && values.rows[at] == row)
            at++;
        column[row] = at > first ? choose(mode, values.doubles + first, at - first) : NAN;
    }
}

/* Returns how many are left, whose owners it puts in `owners`. */
static uint32_t keep_complete_rows(double *const *columns, size_t fields, const AggBatch *batch,
                                   uint32_t *owners)
{
    uint32_t kept = 0;
    for (uint32_t row = 0; row < batch->docs.count; row++) {
        bool is_complete = true;
        for (size_t i = 0; i < fields; i++)
            is_complete &= !isnan(columns[i][kept] = columns[i][row]);
        owners[kept] = agg_batch_owner(batch, NULL, row);
        kept += is_complete;
    }
    return kept;
}

static bool matrix_collect(Collector *base, const AggBatch *batch, Error *err)
{
    MatrixCollector *collector = (MatrixCollector *)base;
    size_t fields = field_count(base->agg), size = moments_size(fields);
    uint32_t count = batch->docs.count, kept_owners[WINDOW_DOCS];
    bool has_gaps = false;
    for (size_t i = 0; i < fields; i++) {
        ColumnValues values;
        if (!values_read_doubles(&collector->readers[i], &batch->docs, &values, err))
            return false;
        if (values.count == 0)
            return true;
        has_gaps |= values.rows != NULL;
        if (values.rows)
            fill_column(collector->columns[i], count, values, ((const MatrixAgg *)base->agg)->mode);
        else
            memcpy(collector->columns[i], values.doubles, count * sizeof(double));
    }
    if (!agg_reserve(base->arena, &collector->moments, agg_batch_owner_end(batch) * size, err))
        return false;
    if (has_gaps)
        count = keep_complete_rows(collector->columns, fields, batch, kept_owners);
    double *moments = collector->moments.items + batch->first_owner * size;
    if (batch->owners)
        moments_add_each(moments, fields, collector->columns,
                         has_gaps ? kept_owners : batch->owners, count);
    else
        moments_add_all(moments, fields, collector->columns, count);
    return true;
}

static bool matrix_finish(const BoundAgg *bound, AggFinish *finish, AggSlots slots, void **result,
                          Error *err)
{
    size_t fields = field_count(bound->agg), size = moments_size(fields);
    double *total = agg_array(finish->arena, double, size, err);
    if (!total)
        return false;
    VEC_FOR_EACH(slot, &slots) {
        const MatrixCollector *collector = agg_slot_collector(finish, bound->agg, *slot);
        if (slot->owner < collector->moments.capacity / size)
            moments_merge(total, fields, collector->moments.items + slot->owner * size);
    }
    *result = moments_count(total) > 0 ? total : NULL;
    return true;
}

static bool matrix_merge(const Agg *agg, void *const *parts, size_t count, UNUSED Arena *arena,
                         void **result, UNUSED Error *err)
{
    for (size_t i = 1; i < count; i++)
        moments_merge(parts[0], field_count(agg), parts[i]);
    *result = parts[0];
    return true;
}

static void matrix_transfer(const Agg *agg, void **result, Transfer *t)
{
    size_t size = moments_size(field_count(agg)) * sizeof(double);
    double *moments = transfer_object(t, result, size);
    transfer_bytes(t, moments, size);
    transfer_require(t,
                     moments_count(moments) >= 1 && moments_count(moments) <= TRANSFER_COUNT_MAX);
}

static double correlation(const double *moments, size_t fields, size_t a, size_t b)
{
    if (a == b)
        return 1;
    return moments_covariance(moments, fields, a, b) /
           (sqrt(moments_covariance(moments, fields, a, a)) *
            sqrt(moments_covariance(moments, fields, b, b)));
}

static void put_row(const MatrixAgg *agg, const double *moments, size_t field, const char *name,
                    double (*relation)(const double *, size_t, size_t, size_t), JsonWriter *out)
{
    json_put_object(out, name);
    for (size_t other = 0; other < agg->fields.len; other++) {
        json_key_str(out, agg->fields.items[other].field);
        json_double(out, relation(moments, agg->fields.len, field, other));
    }
    json_end_object(out);
}

static bool matrix_render(const Agg *base, const void *result, AggRender *render, UNUSED Error *err)
{
    const MatrixAgg *agg = (const MatrixAgg *)base;
    JsonWriter *out = render->out;
    int64_t count = result ? (int64_t)moments_count(result) : 0;
    json_put_int(out, "doc_count", count);
    if (!result)
        return true;
    json_put_array(out, "fields");
    for (size_t i = 0; i < agg->fields.len; i++) {
        MomentStats stats = moments_stats(result, i);
        json_begin_object(out);
        json_put_string(out, "name", agg->fields.items[i].field);
        json_put_int(out, "count", count);
        json_put_double(out, "mean", stats.mean);
        json_put_double(out, "variance", stats.variance);
        json_put_double(out, "skewness", stats.skewness);
        json_put_double(out, "kurtosis", stats.kurtosis);
        put_row(agg, result, i, "covariance", moments_covariance, out);
        put_row(agg, result, i, "correlation", correlation, out);
        json_end_object(out);
    }
    json_end_array(out);
    return true;
}

const AggType matrix_stats_agg_type = {
    .name = "matrix_stats",
    .agg_size = sizeof(MatrixAgg),
    .bound_size = sizeof(MatrixBound),
    .collector_size = sizeof(MatrixCollector),
    .parse = matrix_parse,
    .bind = matrix_bind,
    .enter = matrix_enter,
    .collect = matrix_collect,
    .finish = matrix_finish,
    .merge = matrix_merge,
    .transfer = matrix_transfer,
    .render = matrix_render,
};
