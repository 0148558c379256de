/* A mapped field, and what its type makes of the values in a query. */
#pragma once
#include "analysis/analyzer.h"
#include "base/settings.h"
#include "codec/key.h"
#include "mapping/format.h"
#include "segment/schema.h"

typedef struct FieldType FieldType;

typedef enum MetricKind { METRIC_NONE, METRIC_GAUGE, METRIC_COUNTER, METRIC_POSITION } MetricKind;

typedef struct Field {
    FieldSchema schema; /* Where its values are stored. */
    /* Its name in requests, and where the source has its values: a multi-field's are its parent's,
     * and an alias has its target's. */
    Str path, source_path;
    const FieldType *type;
    ValueFormat format;
    /* Text only. Other fields take a query's text whole. */
    const Analyzer *analyzer, *search_analyzer, *quote_analyzer;
    const Analyzer *normalizer; /* Of a keyword; may be NULL. */
    bool indexed;               /* As the mapping says. A field that has neither refuses queries. */
    bool doc_values;            /* False for text. */
    bool stored; /* Its values may be asked for by `stored_fields`; they come from the source. */
    StrList copy_to;
    Str similarity;             /* Its name; empty for the default. */
    bool positive_score_impact; /* Of rank features. */
    Str alias_of;               /* Empty unless it is an alias. */
    /* Every document has the value `constant`, whose `ptr` is NULL until that is known. */
    bool is_constant;
    Str constant;
    /* Of one key of a flattened field: what its terms begin with, among those of other keys. */
    Str term_prefix;
    bool match_only; /* Its terms and phrases have a constant score. */
    /* Optional: the fields with its words' prefixes, and with its shingles of two words and more.
     */
    const struct Field *prefixes, *shingles;
    uint32_t min_prefix, max_prefix, max_shingle_size;

    /* As the mapping says, in any index. They take effect `in_time_series`. */
    bool dimension;
    MetricKind metric;
    StrList dimension_keys; /* Of a flattened field. */
    bool in_time_series;
    bool routes;  /* It is a dimension that chooses the shard. */
    bool rebuilt; /* `_source` is rebuilt from its column. */
    uint64_t name_hash;
    struct StrMap *keyed_dimensions; /* Of a flattened field's part: a Field for each such key. */

    /* The rest is for the field's type. */
    bool coerce, norms, ignore_malformed, ignore_z_value;
    struct Field *parts;      /* Hidden fields, one for each of the type's `part_names`. */
    const Settings *settings; /* The index's. */
    uint32_t ignore_above;    /* In UTF-16 units. */
    const struct AnalyzerCatalog *catalog; /* The index's. */
    Arena *arena;            /* The mapping's, for use while the field is being defined. */
    const Analyzer *counter; /* Of a token count. */
    bool counts_holes;
    uint32_t depth_limit;
    double scaling_factor;
    unsigned submetrics, default_submetric; /* As bits; see preaggregated.h. */
    uint32_t position_gap;
    uint32_t position_slot; /* Numbers the fields of a mapping that have positions. */
    const Json *null_value;
    struct CompletionField *completion; /* NULL for other types. */
    Str *param_texts; /* For each of the type's parameters: its JSON, or empty for the default. */
} Field;

/* The `type` in the mapping. */
const char *field_type_name(const Field *field);
/* Empty for METRIC_NONE. */
const char *metric_kind_name(MetricKind kind);
/* A parameter of the mapping or its default, without quotes. Empty if the type has no such one. */
Str field_param(const Field *field, const char *name);
/* Refuses, in Elasticsearch's words, a field that cannot be searched, or sorted and aggregated. */
bool field_check_searchable(const Field *field, Error *err);
bool field_check_columnar(const Field *field, Error *err);
/* Refuses an aggregation that makes no sense of a time series' counter or position. */
bool field_check_metric(const Field *field, const char *aggregation, Error *err);
/* Applies a keyword's normalizer, if it has one. */
bool field_normalize(const Field *field, Arena *arena, Str *text, Error *err);
/* Whether an array or an object in a document is a single value of the field. */
bool field_takes_whole(const Field *field, const Json *container);

typedef enum RangeRelation {
    RELATION_INTERSECTS,
    RELATION_CONTAINS,
    RELATION_WITHIN
} RangeRelation;

/* Whether `field->prefixes` has the prefixes of this length. */
bool field_indexes_prefix(const Field *field, Str prefix);
bool field_is_as_you_type(const Field *field);

/* Bounds as a query gives them. A `term` query is a range from its value to its value. */
typedef struct RangeSpec {
    const Json *lower, *upper; /* NULL for open. */
    bool include_lower, include_upper;
    Str format, time_zone; /* Empty for the field's own. */
    int64_t now_millis;
    RangeRelation relation; /* Of a field's own ranges to this one. */
} RangeSpec;

typedef struct TermRange {
    Str lower, upper; /* `ptr` is NULL for open. */
    bool include_lower, include_upper;
} TermRange;

bool term_range_holds(const TermRange *range, Str term);

/* For fields with keys: the keys within the bounds, with the type's rounding. */
bool field_key_range(const Field *field, const RangeSpec *spec, Arena *arena, KeyRange *range,
                     Error *err);
/* For fields with terms. */
bool field_term_range(const Field *field, const RangeSpec *spec, Arena *arena, TermRange *range,
                      Error *err);

/* What a `term` query for one value looks for. */
typedef struct ValueMatch {
    enum {
        MATCH_TERM,       /* Text, keyword and boolean: `terms.lower`, scored by BM25. */
        MATCH_TERM_RANGE, /* An address or a CIDR block, at a constant score. */
        MATCH_KEY_RANGE,  /* A number or a date, at a constant score. May be empty. */
    } how;
    TermRange terms;
    KeyRange keys;
} ValueMatch;

bool field_match_value(const Field *field, const Json *value, int64_t now_millis, Arena *arena,
                       ValueMatch *match, Error *err);
