/* Documents that stand for many: the field `_doc_count`, and fields of the types
 * `aggregate_metric_double` and `histogram`. Such a field's own column holds its default metric. */
#pragma once
#include "mapping/fetch.h"
#include "mapping/types/sink.h"

#define DOC_COUNT_FIELD STR("_doc_count")

typedef struct Mapping Mapping;

/* No request can name this field. */
const Field *mapping_doc_count(const Mapping *mapping);

typedef enum Submetric {
    SUBMETRIC_MIN,
    SUBMETRIC_MAX,
    SUBMETRIC_SUM,
    SUBMETRIC_COUNT,
    SUBMETRIC_KINDS,
} Submetric;

/* Up to a NULL. */
extern const char *const submetric_names[];

bool field_is_preaggregated(const Field *field);
/* Where a submetric is stored, as doubles. NULL if the field does not have it. */
const Field *field_submetric(const Field *field, Submetric submetric);
/* As bits: those from which the named aggregation is exact. 0 if it cannot be. */
unsigned submetrics_needed(const char *aggregation);
bool field_check_submetrics(const Field *field, const char *aggregation, Error *err);
/* The members of a value, inside an open object. NaN stands for an absent one. */
void submetrics_write(const double values[SUBMETRIC_KINDS], JsonWriter *out);

/* What the two types share. A document may have one value. */
bool submetrics_put(const Field *field, const double values[SUBMETRIC_KINDS], ValueSink *sink,
                    Error *err);
bool preaggregated_takes_whole(const Json *container);
size_t preaggregated_fetch(const FieldFetch *fetch, const Json *value, Arena *scratch,
                           JsonWriter *out);

#define PREAGGREGATED_STAGES                              \
    .part_names = submetric_names, .counts_values = true, \
    .takes_whole = preaggregated_takes_whole, .fetch = preaggregated_fetch

/* Set on a downsampled index. */
extern const Setting setting_downsample_interval, setting_downsample_method;
