/* Where an aggregation's values come from: a field or a script, and what stands in for no value.
 *
 * Aggregations see every date in milliseconds, so date_nanos is converted as it is read. */
#pragma once
#include "agg/values/derived.h"

/* What an aggregation can take. It decides the kind of an unmapped field too. */
typedef enum ValuesUse {
    VALUES_NONE,
    VALUES_ANY,
    VALUES_NUMBERS,
    VALUES_DATES,       /* Any numbers; dates if unmapped. */
    VALUES_WHOLE_DATES, /* The same, with fractions dropped. */
    VALUES_POINTS,
    VALUES_ADDRESSES,
} ValuesUse;

/* As the request gives it. */
typedef struct ValuesSpec {
    Str field, format, time_zone;
    const Json *missing, *script;
    bool has_kind;
    ValueKind kind; /* From `value_type`. */
    /* Of its aggregation, for a script: it is shown every match, or even other documents. */
    bool sees_all_matches, sees_all_documents;
} ValuesSpec;

/* From a column's keys to the source's. All keep the order. */
typedef enum KeyConversion {
    KEYS_AS_STORED,
    KEYS_NANOS_TO_MILLIS,
    KEYS_LONG_TO_REAL,
    KEYS_REAL_TO_LONG,
    KEYS_UNSIGNED_TO_REAL,
} KeyConversion;

/* Bound to one shard. */
typedef struct ValuesSource {
    const Field *field; /* NULL when nothing is stored. */
    /* If set, it has the values, and `field` only says of what type they are. */
    const DerivedValues *derived;
    ValueFormat format; /* Its kind is that of the converted keys. */
    KeyConversion conversion;
    bool has_missing;
    int64_t missing_key;
    Str missing_term;
} ValuesSource;

/* Reads one of the options that all aggregations on a field share, and refuses any other. */
bool values_spec_read(ValuesSpec *spec, const char *agg_type, const Json *member, Error *err);
bool values_source_bind(ValuesSource *source, const ValuesSpec *spec, ValuesUse use,
                        const char *agg_type, const ShardContext *shard, Error *err);
/* Makes the source's values those that `deriver` gives, which are of `kind`. */
bool values_source_derive(ValuesSource *source, Deriver *deriver, ValueKind kind,
                          const ShardContext *shard, Error *err);

static inline bool values_spec_is_given(const ValuesSpec *spec)
{
    return spec->field.len > 0 || spec->script;
}

static inline bool values_have_terms(const ValuesSource *source)
{
    return value_kind_has_terms(source->format.kind);
}

/* Not empty for one key of a flattened field, whose values are only some of its column's. */
static inline Str values_term_prefix(const ValuesSource *source)
{
    return source->field ? source->field->term_prefix : STR_NONE;
}

static inline double values_key_to_double(const ValuesSource *source, int64_t key)
{
    return value_kind_is_real(source->format.kind) ? key_to_double(key) : (double)key;
}

static inline int64_t values_convert_key(KeyConversion conversion, int64_t stored)
{
    switch (conversion) {
    case KEYS_NANOS_TO_MILLIS:
        return stored / 1000000;
    case KEYS_LONG_TO_REAL:
        return key_from_double((double)stored);
    case KEYS_UNSIGNED_TO_REAL:
        return key_from_double((double)key_to_unsigned(stored));
    case KEYS_REAL_TO_LONG:
        if (stored >= key_from_double(0x1p63))
            return INT64_MAX;
        return stored <= key_from_double(-0x1p63) ? INT64_MIN : (int64_t)key_to_double(stored);
    default:
        return stored;
    }
}

/* NULL when the segment stores nothing for it. */
const SegmentField *values_segment_field(const ValuesSource *source, const ViewSegment *segment);
/* Of numbers: bounds on the source's keys, the missing one included. */
KeyRange values_segment_bounds(const ValuesSource *source, const ViewSegment *segment);
KeyRange values_view_bounds(const ValuesSource *source, const View *view);
/* The stored keys whose values are at least `from` and less than `to`. */
KeyRange values_stored_range(const ValuesSource *source, double from, double to);
/* Whether a segment's own statistics describe the source: no deletions, and nothing stands in. */
bool values_match_statistics(const ValuesSource *source, const ViewSegment *segment);
