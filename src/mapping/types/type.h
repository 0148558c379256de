/* A field type: its parameters, what it makes of a document's value, and of a query's. */
#pragma once
#include "mapping/fetch.h"
#include "mapping/types/sink.h"

typedef enum ParamKind {
    PARAM_BOOL,
    PARAM_COUNT, /* An integer from 0. */
    PARAM_REAL,
    PARAM_STRING,
    PARAM_SCALAR, /* Any single value, or null for none. */
    PARAM_ANY,    /* The same, or an array or an object. */
    PARAM_LABELS, /* A small object of strings. */
} ParamKind;

typedef enum ParamChange {
    PARAM_FIXED,
    PARAM_UPDATABLE,
    PARAM_CAN_TURN_OFF,
    PARAM_SET_ONCE
} ParamChange;

typedef struct Param {
    const char *name;
    ParamKind kind;
    const char *fallback; /* The default, as JSON. The type's prototype already reflects it. */
    ParamChange change;
    /* Both optional: the offset in Field that takes a boolean or a count, and a reader. */
    size_t member;
    bool (*apply)(Field *field, const Json *value, Arena *arena, Error *err);
    const Setting *setting; /* Optional: the index setting that gives the default of `member`. */
} Param;

struct FieldType {
    const char *name;
    const char *family;       /* Optional: the type that it behaves as. */
    const FieldType *element; /* Of a range type: that of its ends. */
    Field prototype;
    const Param *const *params; /* Up to a NULL. */
    /* Optional, up to a NULL: hidden fields that also hold its values. Each starts as a copy of the
     * field under a name of its own, and `finish` may change it. */
    const char *const *part_names;
    /* Optional: shapes the parts when the mapping is sealed. One that gets a path of its own can be
     * searched by that name. */
    void (*derive_parts)(Field *field, Arena *arena);
    bool counts_values; /* It needs a position_slot although it has no analyzer. */
    /* Optional. Runs once the parameters are read. */
    bool (*finish)(Field *field, Error *err);
    /* Optional: whether an array or an object is one value. */
    bool (*takes_whole)(const Json *container);
    /* Optional: what multi-fields of other types get of a value: a scalar, an array, or NULL.
     */
    const Json *(*plain_values)(const Json *value, Arena *arena);
    /* `value` is not null, and a container only if it is taken whole. Bounds are scalars. */
    bool (*index)(const Field *field, const Json *value, ValueSink *sink, Error *err);
    /* NULL for a type without keys. */
    bool (*key_range)(const Field *field, const RangeSpec *spec, Arena *arena, KeyRange *range,
                      Error *err);
    /* NULL for a type without terms. */
    bool (*term)(const Field *field, const Json *value, Arena *arena, Str *term, Error *err);
    /* Optional. By default a value matches its term, or else the keys from itself to itself. */
    bool (*match)(const Field *field, const Json *value, Arena *arena, ValueMatch *match,
                  Error *err);
    /* Optional: writes a value for `fields`, and returns how many it wrote. By default that is the
     * first key or term that `index` makes of it. */
    size_t (*fetch)(const FieldFetch *fetch, const Json *value, Arena *scratch, JsonWriter *out);
};

extern const FieldType match_only_text_field_type, search_as_you_type_field_type;
extern const FieldType text_field_type, keyword_field_type, boolean_field_type, ip_field_type;
extern const FieldType long_field_type, integer_field_type, short_field_type, byte_field_type;
extern const FieldType double_field_type, float_field_type, date_field_type, date_nanos_field_type;
extern const FieldType unsigned_long_field_type, half_float_field_type, scaled_float_field_type;
extern const FieldType integer_range_field_type, long_range_field_type, float_range_field_type,
    double_range_field_type, date_range_field_type, ip_range_field_type;
extern const FieldType flattened_field_type, alias_field_type, constant_keyword_field_type,
    wildcard_field_type, binary_field_type, version_field_type;
extern const FieldType geo_point_field_type;
extern const FieldType aggregate_metric_field_type, histogram_field_type, token_count_field_type;

/* NULL when there is none. */
const FieldType *field_type_find(Str name);

/* Parameters that several types share. */
extern const Param param_index, param_doc_values, param_store, param_null_value, param_meta,
    param_eager_global_ordinals, param_similarity, param_ignore_malformed, param_ignore_above,
    param_coerce, param_date_format, param_date_locale, param_dimension, param_dimension_keys,
    param_metric;
extern const Param *const number_params[];

/* `path` is the flattened field's, a dot and a key. */
Field *flattened_key_field(const Field *field, Str path, Arena *arena);

/* Refuses a dimension or a metric that the field's other parameters rule out. */
bool field_check_series_params(const Field *field, Error *err);
/* What a field of a real type keeps of a value, before any rounding to a float. */
double real_field_round(const Field *field, double value);

bool field_apply_null_value(Field *field, const Json *value, Arena *arena, Error *err);
/* The `term` of a type whose format knows its terms. */
bool field_parse_term(const Field *field, const Json *value, Arena *arena, Str *term, Error *err);
/* For a number field, a value that is not a JSON number. Sets it to what should be indexed in its
 * place, which may be NULL. */
bool field_coerce_number(const Field *field, const Json **value, Error *err);
/* The keys between two included bounds that may lie beyond int64. */
KeyRange key_range_clamped(__int128 min, __int128 max);
