/* The one list of aggregation types. */
#include "agg/agg.h"

#define AGG_TYPES(X)             \
    X(adjacency_matrix)          \
    X(auto_date_histogram)       \
    X(avg)                       \
    X(boxplot)                   \
    X(cardinality)               \
    X(composite)                 \
    X(date_histogram)            \
    X(date_range)                \
    X(diversified_sampler)       \
    X(extended_stats)            \
    X(filter)                    \
    X(filters)                   \
    X(geo_bounds)                \
    X(geo_centroid)              \
    X(geo_distance)              \
    X(geohash_grid)              \
    X(geotile_grid)              \
    X(global)                    \
    X(histogram)                 \
    X(ip_prefix)                 \
    X(ip_range)                  \
    X(matrix_stats)              \
    X(max)                       \
    X(median_absolute_deviation) \
    X(min)                       \
    X(missing)                   \
    X(multi_terms)               \
    X(nested)                    \
    X(percentile_ranks)          \
    X(percentiles)               \
    X(random_sampler)            \
    X(range)                     \
    X(rare_terms)                \
    X(rate)                      \
    X(reverse_nested)            \
    X(sampler)                   \
    X(scripted_metric)           \
    X(significant_terms)         \
    X(significant_text)          \
    X(stats)                     \
    X(string_stats)              \
    X(sum)                       \
    X(terms)                     \
    X(time_series)               \
    X(top_hits)                  \
    X(top_metrics)               \
    X(value_count)               \
    X(variable_width_histogram)  \
    X(weighted_avg)

#define X(name) extern const AggType name##_agg_type;
AGG_TYPES(X)
#undef X

const AggType *const *agg_types(size_t *count)
{
#define X(name) &name##_agg_type,
    static const AggType *const types[] = {AGG_TYPES(X)};
#undef X
    *count = COUNT_OF(types);
    return types;
}

const AggType *agg_type_find(Str name)
{
    size_t count;
    const AggType *const *types = agg_types(&count);
    for (size_t i = 0; i < count; i++) {
        if (str_is(name, types[i]->name))
            return types[i];
    }
    return NULL;
}
