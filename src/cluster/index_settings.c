#include "cluster/index_settings.h"
#include "agg/metric/top/top_metrics.h"
#include "analysis/catalog.h"
#include "cluster/active_copies.h"
#include "cluster/allocation/flood.h"
#include "cluster/allocation/settings.h"
#include "cluster/blocks.h"
#include "cluster/routing.h"
#include "cluster/slow_log_settings.h"
#include "cluster/stream/lifecycle.h"
#include "fetch/fields/part.h"
#include "fetch/highlight/part.h"
#include "fetch/inner_hits.h"
#include "mapping/index_sort.h"
#include "mapping/mapping.h"
#include "mapping/nested.h"
#include "mapping/preaggregated.h"
#include "mapping/similarity.h"
#include "query/match/series_filter.h"
#include "query/query.h"
#include "search/request.h"
#include "shard/shard.h"
#include "json/settings.h"

const Setting setting_shard_count = {
    .name = "index.number_of_shards", .type = SETTING_INT, .fallback = "1", .min = 1, .max = 1024};
const Setting setting_replica_count = {.name = "index.number_of_replicas",
                                       .type = SETTING_INT,
                                       .fallback = "1",
                                       .flags = SETTING_DYNAMIC,
                                       .max = 1024};
const Setting setting_auto_expand_replicas = {
    .name = "index.auto_expand_replicas", .fallback = "false", .flags = SETTING_DYNAMIC};
const Setting setting_hidden = {
    .name = "index.hidden", .type = SETTING_BOOL, .fallback = "false", .flags = SETTING_DYNAMIC};
const Setting setting_default_pipeline = {
    .name = "index.default_pipeline", .fallback = "_none", .flags = SETTING_DYNAMIC};
const Setting setting_final_pipeline = {
    .name = "index.final_pipeline", .fallback = "_none", .flags = SETTING_DYNAMIC};
const Setting setting_index_uuid = {.name = "index.uuid", .flags = SETTING_PRIVATE};
const Setting setting_creation_date = {
    .name = "index.creation_date", .type = SETTING_INT, .flags = SETTING_PRIVATE};
const Setting setting_provided_name = {.name = "index.provided_name", .flags = SETTING_PRIVATE};
const Setting setting_version_created = {.name = "index.version.created", .flags = SETTING_PRIVATE};

/* A setting of which Trawl has only the listed behaviours. */
#define ONLY(setting_name, values, setting_flags) \
    (&(const Setting){.name = (setting_name), .choices = (values), .flags = (setting_flags)})
#define HINT(setting_name) \
    (&(const Setting){.name = (setting_name), .flags = SETTING_DYNAMIC | SETTING_HINT})

static const Setting *const index_settings[] = {
    &setting_shard_count,
    &setting_replica_count,
    &setting_auto_expand_replicas,
    &setting_required_copies,
    &setting_hidden,
    &setting_default_pipeline,
    &setting_final_pipeline,
    &setting_block_read_only,
    &setting_block_read,
    &setting_block_write,
    &setting_block_metadata,
    &setting_block_allow_delete,
    &setting_flooded_nodes,
    SLOW_THRESHOLD_ROWS(SLOW_QUERY),
    SLOW_THRESHOLD_ROWS(SLOW_FETCH),
    SLOW_THRESHOLD_ROWS(SLOW_INDEX),
    &setting_slow_source,
    &setting_slow_reformat,
    &setting_slow_search_user,
    &setting_slow_index_user,
    &setting_index_uuid,
    &setting_creation_date,
    &setting_provided_name,
    &setting_version_created,
    &setting_refresh_interval,
    &setting_gc_deletes,
    &setting_flush_threshold,
    &setting_max_merged_segment,
    &setting_log_retention,
    &setting_node_left_delay,
    &setting_index_allocation_enable,
    &setting_index_rebalance_enable,
    &setting_index_include,
    &setting_index_exclude,
    &setting_index_require,
    &setting_index_copies_per_node,
    &setting_total_fields_limit,
    &setting_ignore_excess_fields,
    &setting_mapping_depth_limit,
    &setting_nested_fields_limit,
    &setting_nested_objects_limit,
    &setting_sort_field,
    &setting_sort_order,
    &setting_sort_mode,
    &setting_sort_missing,
    &setting_ignore_malformed,
    &setting_ignore_above,
    &setting_coerce,
    &setting_field_name_limit,
    &setting_array_objects_limit,
    &setting_default_field,
    &setting_query_string_lenient,
    &setting_max_terms_count,
    &setting_max_regex_length,
    &setting_max_result_window,
    &setting_series_skipping,
    &setting_analysis,
    &setting_max_ngram_diff,
    &setting_max_shingle_diff,
    &setting_max_token_count,
    &setting_max_docvalue_fields,
    &setting_max_script_fields,
    &setting_max_analyzed_offset,
    &setting_weight_matches,
    &setting_max_rescore_window,
    &setting_max_slices,
    &setting_partition_size,
    &setting_routing_field,
    &setting_max_inner_result_window,
    &setting_top_metrics_max_size,
    &setting_index_mode,
    &setting_routing_path,
    &setting_index_dimensions,
    &setting_start_time,
    &setting_end_time,
    &setting_look_ahead_time,
    &setting_look_back_time,
    &setting_dimension_limit,
    &setting_source_mode,
    &setting_lifecycle_name,
    &setting_rollover_alias,
    &setting_prefer_ilm,
    &setting_origination_date,
    &setting_indexing_complete,
    &setting_downsample_interval,
    &setting_downsample_method,
    &(const Setting){.name = "index.downsample.*", .flags = SETTING_PRIVATE},
    &setting_similarity_type,
    &setting_similarity_k1,
    &setting_similarity_b,
    ONLY("index.similarity.*.discount_overlaps", "true", 0),
    HINT("index.codec"),
    HINT("index.compound_format"),
    HINT("index.load_fixed_bitset_filters_eagerly"),
    HINT("index.merge.*"),
    HINT("index.number_of_routing_shards"),
    HINT("index.priority"),
    HINT("index.queries.cache.enabled"),
    HINT("index.replication.type"),
    HINT("index.requests.cache.enable"),
    HINT("index.routing.allocation.include._tier_preference"),
    HINT("index.search.idle.after"),
    HINT("index.store.preload"),
    HINT("index.store.type"),
    HINT("index.translog.durability"),
    HINT("index.translog.sync_interval"),
};

SettingTable index_setting_table(void)
{
    return (SettingTable){index_settings, COUNT_OF(index_settings)};
}

bool index_settings_parse(const Json *json, Arena *arena, Settings *settings, Error *err)
{
    Settings given = {0};
    if (!json_expect(json, JSON_OBJECT, err) || !json_read_settings(json, arena, &given, err))
        return false;
    Settings values = {0};
    VEC_FOR_EACH(entry, &given) {
        if (!str_starts_with(entry->name, STR("index.")))
            entry->name = arena_format(arena, "index.%.*s", STR_ARG(entry->name));
        const Setting *setting = setting_table_find(index_setting_table(), entry->name);
        if (setting && setting->flags & SETTING_PRIVATE)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "private index setting [%s] can not be set explicitly", setting->name);
        settings_put_entry(arena, settings, entry);
        if (!entry->is_null || str_find(entry->name, '*') == STR_NOT_FOUND)
            settings_put_entry(arena, &values, entry);
    }
    int copies;
    int64_t chars;
    return settings_validate(&values, index_setting_table(), err) &&
           read_required_copies(setting_str(&setting_required_copies, &values), &copies, err) &&
           slow_log_source_chars(&values, &chars, err) && allocation_check_settings(&values, err) &&
           similarities_check(&values, err);
}
