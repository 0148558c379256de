#include "base/clock.h"
#include "node/health.h"
#include "node/node.h"
#include "rest/call.h"

typedef struct Figures {
    ShardStats shard;
    int64_t gets, searches, search_millis;
    int64_t none; /* What Trawl does not have, such as caches, holds nothing. */
} Figures;

typedef struct Figure {
    const char *name;
    size_t offset;
} Figure;

typedef struct Section {
    const char *metric, *name;
    Figure figures[8];
} Section;

#define AT(member) offsetof(Figures, member)

static const Section sections[] = {
    {"docs",
     "docs",
     {{"count", AT(shard.docs)},
      {"deleted", AT(shard.deleted_docs)},
      {"total_size_in_bytes", AT(shard.store_bytes)}}},
    {"store",
     "store",
     {{"size_in_bytes", AT(shard.store_bytes)},
      {"total_data_set_size_in_bytes", AT(shard.store_bytes)},
      {"reserved_in_bytes", AT(none)}}},
    {"indexing",
     "indexing",
     {{"index_total", AT(shard.index_total)},
      {"index_time_in_millis", AT(shard.index_millis)},
      {"index_failed", AT(shard.index_failed)},
      {"delete_total", AT(shard.delete_total)},
      {"noop_update_total", AT(shard.noop_total)}}},
    {"get",
     "get",
     {{"total", AT(gets)},
      {"exists_total", AT(shard.get_found)},
      {"missing_total", AT(shard.get_missing)}}},
    {"search",
     "search",
     {{"query_total", AT(searches)}, {"query_time_in_millis", AT(search_millis)}}},
    {"merge",
     "merges",
     {{"current", AT(shard.merge_current)},
      {"total", AT(shard.merge_total)},
      {"total_time_in_millis", AT(shard.merge_millis)},
      {"total_docs", AT(shard.merge_docs)},
      {"total_size_in_bytes", AT(shard.merge_bytes)}}},
    {"refresh",
     "refresh",
     {{"total", AT(shard.refresh_total)}, {"total_time_in_millis", AT(shard.refresh_millis)}}},
    {"flush",
     "flush",
     {{"total", AT(shard.flush_total)}, {"total_time_in_millis", AT(shard.flush_millis)}}},
    {"warmer",
     "warmer",
     {{"current", AT(none)}, {"total", AT(none)}, {"total_time_in_millis", AT(none)}}},
    {"query_cache",
     "query_cache",
     {{"memory_size_in_bytes", AT(none)},
      {"hit_count", AT(none)},
      {"miss_count", AT(none)},
      {"evictions", AT(none)}}},
    {"fielddata", "fielddata", {{"memory_size_in_bytes", AT(none)}, {"evictions", AT(none)}}},
    {"completion", "completion", {{"size_in_bytes", AT(none)}}},
    {"segments",
     "segments",
     {{"count", AT(shard.segments)}, {"index_writer_memory_in_bytes", AT(shard.buffer_bytes)}}},
    {"translog",
     "translog",
     {{"operations", AT(shard.log_operations)},
      {"size_in_bytes", AT(shard.log_bytes)},
      {"uncommitted_operations", AT(shard.log_operations)},
      {"uncommitted_size_in_bytes", AT(shard.log_bytes)}}},
    {"request_cache",
     "request_cache",
     {{"memory_size_in_bytes", AT(none)},
      {"evictions", AT(none)},
      {"hit_count", AT(none)},
      {"miss_count", AT(none)}}},
    {"recovery",
     "recovery",
     {{"current_as_source", AT(none)},
      {"current_as_target", AT(none)},
      {"throttle_time_in_millis", AT(none)}}},
};

typedef enum Level { LEVEL_CLUSTER, LEVEL_INDICES, LEVEL_SHARDS } Level;

typedef struct Report {
    RestCall *call;
    bool shown[COUNT_OF(sections)];
    int level;
} Report;

static bool read_metrics(Report *report, Error *err)
{
    StrList metrics = rest_param_list(report->call, "metric");
    if (metrics.len == 0 || (metrics.len == 1 && str_is(metrics.items[0], "_all"))) {
        memset(report->shown, true, sizeof report->shown);
        return true;
    }
    VEC_FOR_EACH(metric, &metrics) {
        size_t i = 0;
        while (i < COUNT_OF(sections) && !str_is(*metric, sections[i].metric))
            i++;
        if (i == COUNT_OF(sections))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "request [%.*s] contains unrecognized metric: [%.*s]",
                             STR_ARG(report->call->request->path), STR_ARG(*metric));
        report->shown[i] = true;
    }
    return true;
}

static void add_figures(Figures *figures, Index *index, int shard)
{
    shard_stats_add(&figures->shard, index, shard);
    figures->gets = figures->shard.get_found + figures->shard.get_missing;
    int end = shard == ALL_SHARDS ? index_shard_count(index) : shard + 1;
    for (int number = MAX(shard, 0); number < end; number++) {
        const SearchStats *searches = index_search_stats(index, number);
        figures->searches += searches->total;
        figures->search_millis += searches->nanos / NANOS_PER_MILLI;
    }
}

static void put_sections(const Report *report, const Figures *figures)
{
    JsonWriter *out = &report->call->out;
    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        if (!report->shown[i])
            continue;
        json_put_object(out, sections[i].name);
        for (const Figure *figure = sections[i].figures; figure->name; figure++)
            json_put_int(out, figure->name,
                         ((const int64_t *)figures)[figure->offset / sizeof(int64_t)]);
        json_end_object(out);
    }
}

/* Every copy here is a primary. */
static void put_totals(const Report *report, const Figures *figures)
{
    for (int i = 0; i < 2; i++) {
        json_put_object(&report->call->out, i ? "total" : "primaries");
        put_sections(report, figures);
        json_end_object(&report->call->out);
    }
}

static void put_shard(const Report *report, Index *index, int number)
{
    JsonWriter *out = &report->call->out;
    Figures figures = {0};
    add_figures(&figures, index, number);
    json_begin_object(out);
    json_put_object(out, "routing");
    json_put_text(out, "state", "STARTED");
    json_put_bool(out, "primary", true);
    json_put_text(out, "node", report->call->node->id);
    json_put_null(out, "relocating_node");
    json_end_object(out);
    put_sections(report, &figures);
    json_put_object(out, "seq_no");
    json_put_int(out, "max_seq_no", figures.shard.max_seq_no);
    json_end_object(out);
    json_end_object(out);
}

static void put_shards(const Report *report, Index *index)
{
    RestCall *call = report->call;
    json_put_object(&call->out, "shards");
    for (int number = 0; number < index_shard_count(index); number++) {
        Health health = {0};
        health_add(&health, index, number, call->arena);
        json_put_array(&call->out, arena_format(call->arena, "%d", number).ptr);
        if (health.active)
            put_shard(report, index, number);
        json_end_array(&call->out);
    }
    json_end_object(&call->out);
}

static void put_index(const Report *report, Index *index)
{
    RestCall *call = report->call;
    Figures figures = {0};
    Health health = {0};
    add_figures(&figures, index, ALL_SHARDS);
    health_add(&health, index, ALL_SHARDS, call->arena);
    json_key_str(&call->out, index_name(index));
    json_begin_object(&call->out);
    json_put_string(&call->out, "uuid", index_meta(index, call->arena)->uuid);
    json_put_text(&call->out, "health", health_status_name(health.status));
    json_put_text(&call->out, "status", "open");
    put_totals(report, &figures);
    if (report->level == LEVEL_SHARDS)
        put_shards(report, index);
    json_end_object(&call->out);
}

static bool get_stats(RestCall *call, Error *err)
{
    Report report = {.call = call, .level = LEVEL_INDICES};
    IndexList indices;
    if (!rest_param_choice(call, "level",
                           (const char *const[]){"cluster", "indices", "shards", NULL},
                           &report.level, err) ||
        !read_metrics(&report, err) || !rest_indices(call, INDICES_OPTIONS_DEFAULT, &indices, err))
        return false;
    Figures figures = {0};
    Health health = {0};
    VEC_FOR_EACH(index, &indices) {
        add_figures(&figures, *index, ALL_SHARDS);
        health_add(&health, *index, ALL_SHARDS, call->arena);
    }
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_object(out, "_shards");
    json_put_int(out, "total", health.active + health.unassigned);
    json_put_int(out, "successful", health.active);
    json_put_int(out, "failed", health.unassigned_primaries);
    json_end_object(out);
    json_put_object(out, "_all");
    put_totals(&report, &figures);
    json_end_object(out);
    if (report.level != LEVEL_CLUSTER) {
        json_put_object(out, "indices");
        VEC_FOR_EACH(index, &indices)
            put_index(&report, *index);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

#define STATS_PARAMS "level forbid_closed_indices " REST_INDICES_PARAMS

ROUTE_LIST(stats_routes, {HTTP_GET, "/_stats", get_stats, BODY_NONE, STATS_PARAMS},
           {HTTP_GET, "/_stats/{metric}", get_stats, BODY_NONE, STATS_PARAMS},
           {HTTP_GET, "/{index}/_stats", get_stats, BODY_NONE, STATS_PARAMS},
           {HTTP_GET, "/{index}/_stats/{metric}", get_stats, BODY_NONE, STATS_PARAMS});
