#include "base/clock.h"
#include "codec/pattern/spelling.h"
#include "rest/indices/reports.h"

typedef struct Figures {
    ShardStats shard;
    int64_t gets, searches, open_contexts, search_millis;
    double write_load; /* The average number of threads that were indexing. */
    StrMap groups;     /* Of SearchTally. */
    int64_t none;      /* What Trawl does not have, such as caches, holds nothing. */
} Figures;

typedef struct Report Report;

typedef struct Figure {
    const char *name;
    size_t offset;
} Figure;

typedef struct Section {
    const char *metric, *name;
    Figure figures[8];
    void (*put_more)(const Report *report, const Figures *figures); /* Optional. */
} Section;

static void put_write_load(const Report *report, const Figures *figures);
static void put_groups(const Report *report, const Figures *figures);
static void put_no_fields(const Report *report, const Figures *figures);

#define AT(member) offsetof(Figures, member)

static const Section sections[] = {
    {"docs",
     "docs",
     {{"count", AT(shard.docs)},
      {"deleted", AT(shard.deleted_docs)},
      {"total_size_in_bytes", AT(shard.store_bytes)}},
     NULL},
    {"store",
     "store",
     {{"size_in_bytes", AT(shard.store_bytes)},
      {"total_data_set_size_in_bytes", AT(shard.store_bytes)},
      {"reserved_in_bytes", AT(none)}},
     NULL},
    {"indexing",
     "indexing",
     {{"index_total", AT(shard.index_total)},
      {"index_time_in_millis", AT(shard.index_millis)},
      {"index_failed", AT(shard.index_failed)},
      {"delete_total", AT(shard.delete_total)},
      {"noop_update_total", AT(shard.noop_total)}},
     put_write_load},
    {"get",
     "get",
     {{"total", AT(gets)},
      {"exists_total", AT(shard.get_found)},
      {"missing_total", AT(shard.get_missing)}},
     NULL},
    {"search",
     "search",
     {{"open_contexts", AT(open_contexts)},
      {"query_total", AT(searches)},
      {"query_time_in_millis", AT(search_millis)}},
     put_groups},
    {"merge",
     "merges",
     {{"current", AT(shard.merge_current)},
      {"total", AT(shard.merge_total)},
      {"total_time_in_millis", AT(shard.merge_millis)},
      {"total_docs", AT(shard.merge_docs)},
      {"total_size_in_bytes", AT(shard.merge_bytes)}},
     NULL},
    {"refresh",
     "refresh",
     {{"total", AT(shard.refresh_total)}, {"total_time_in_millis", AT(shard.refresh_millis)}},
     NULL},
    {"flush",
     "flush",
     {{"total", AT(shard.flush_total)},
      {"periodic", AT(shard.flush_periodic)},
      {"total_time_in_millis", AT(shard.flush_millis)}},
     NULL},
    {"warmer",
     "warmer",
     {{"current", AT(none)}, {"total", AT(none)}, {"total_time_in_millis", AT(none)}},
     NULL},
    {"query_cache",
     "query_cache",
     {{"memory_size_in_bytes", AT(none)},
      {"hit_count", AT(none)},
      {"miss_count", AT(none)},
      {"evictions", AT(none)}},
     NULL},
    {"fielddata",
     "fielddata",
     {{"memory_size_in_bytes", AT(none)}, {"evictions", AT(none)}},
     put_no_fields},
    {"completion", "completion", {{"size_in_bytes", AT(none)}}, NULL},
    {"segments",
     "segments",
     {{"count", AT(shard.segments)}, {"index_writer_memory_in_bytes", AT(shard.buffer_bytes)}},
     NULL},
    {"translog",
     "translog",
     {{"operations", AT(shard.log_operations)},
      {"size_in_bytes", AT(shard.log_bytes)},
      {"uncommitted_operations", AT(shard.log_operations)},
      {"uncommitted_size_in_bytes", AT(shard.log_bytes)}},
     NULL},
    {"request_cache",
     "request_cache",
     {{"memory_size_in_bytes", AT(none)},
      {"evictions", AT(none)},
      {"hit_count", AT(none)},
      {"miss_count", AT(none)}},
     NULL},
    {"recovery",
     "recovery",
     {{"current_as_source", AT(none)},
      {"current_as_target", AT(none)},
      {"throttle_time_in_millis", AT(none)}},
     NULL},
};

typedef enum Level { LEVEL_CLUSTER, LEVEL_INDICES, LEVEL_SHARDS } Level;

struct Report {
    RestCall *call;
    bool shown[COUNT_OF(sections)];
    int level;
    StrList groups;
};

static void put_write_load(const Report *report, const Figures *figures)
{
    json_put_double(&report->call->out, "write_load", figures->write_load);
}

static void put_groups(const Report *report, const Figures *figures)
{
    JsonWriter *out = &report->call->out;
    if (figures->groups.len == 0)
        return;
    json_put_object(out, "groups");
    VEC_FOR_EACH(group, &figures->groups) {
        const SearchTally *tally = group->value;
        json_key_str(out, group->key);
        json_begin_object(out);
        json_put_int(out, "query_total", tally->total);
        json_put_int(out, "query_time_in_millis", tally->nanos / NANOS_PER_MILLI);
        json_end_object(out);
    }
    json_end_object(out);
}

static void put_no_fields(const Report *report, const Figures *figures UNUSED)
{
    RestCall *call = report->call;
    if (!rest_param(call, "fields").len && !rest_param(call, "fielddata_fields").len)
        return;
    json_put_object(&call->out, "fields");
    json_end_object(&call->out);
}

static bool refuse_metric(const RestCall *call, Str metric, Error *err)
{
    Buf names = {0};
    for (size_t i = 0; i < COUNT_OF(sections); i++)
        buf_format(&names, "%s ", sections[i].metric);
    const char *hint =
        spelling_hint(call->arena, metric, buf_move_to_arena(&names, call->arena).ptr);
    return error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "request [%.*s] contains unrecognized metric: [%.*s]%s%s",
                     STR_ARG(call->request->path), STR_ARG(metric), *hint ? " ->" : "", hint);
}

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
            return refuse_metric(report->call, *metric, err);
        report->shown[i] = true;
    }
    return true;
}

static int64_t millis_open(Index *index, int number)
{
    return MAX(clock_epoch_millis() - index_shard_opening(index, number).stop_millis, 1);
}

static void add_figures(const Report *report, Figures *figures, Index *index, int shard)
{
    int end = shard == ALL_SHARDS ? index_shard_count(index) : shard + 1;
    for (int number = MAX(shard, 0); number < end; number++) {
        int64_t earlier_millis = figures->shard.index_millis;
        shard_stats_add(&figures->shard, index, number);
        figures->write_load += (double)(figures->shard.index_millis - earlier_millis) /
                               (double)millis_open(index, number);
        SearchStats *searches = index_search_stats(index, number);
        figures->open_contexts += search_stats_open_contexts(searches);
        figures->searches += searches->total;
        figures->search_millis += searches->nanos / NANOS_PER_MILLI;
        if (report->groups.len)
            search_stats_add_groups(searches, report->groups, report->call->arena,
                                    &figures->groups);
    }
    figures->gets = figures->shard.get_found + figures->shard.get_missing;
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
        if (sections[i].put_more)
            sections[i].put_more(report, figures);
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
    add_figures(report, &figures, index, number);
    json_begin_object(out);
    put_shard_routing(report->call);
    put_sections(report, &figures);
    json_put_object(out, "seq_no");
    json_put_int(out, "max_seq_no", figures.shard.max_seq_no);
    json_end_object(out);
    /* A shard goes on refreshing, however long it has not been searched. */
    json_put_bool(out, "search_idle", false);
    int64_t last_nanos = index_search_stats(index, number)->last_nanos;
    json_put_int(out, "search_idle_time",
                 last_nanos ? (clock_nanos() - last_nanos) / NANOS_PER_MILLI
                            : millis_open(index, number));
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
    add_figures(report, &figures, index, ALL_SHARDS);
    health_add(&health, index, ALL_SHARDS, call->arena);
    json_key_str(&call->out, index_name(index));
    json_begin_object(&call->out);
    json_put_string(&call->out, "uuid", index_meta(index, call->arena)->uuid);
    json_put_text(&call->out, "health", health_status_name(health.status));
    json_put_text(&call->out, "status", index_meta(index, call->arena)->closed ? "close" : "open");
    put_totals(report, &figures);
    if (report->level == LEVEL_SHARDS)
        put_shards(report, index);
    json_end_object(&call->out);
}

static bool get_stats(RestCall *call, Error *err)
{
    Report report = {
        .call = call, .level = LEVEL_INDICES, .groups = rest_param_list(call, "groups")};
    IndicesOptions options = INDICES_OPTIONS_DEFAULT;
    bool forbid_closed = true;
    if (!rest_param_bool(call, "forbid_closed_indices", &forbid_closed, err))
        return false;
    options.allow_closed = !forbid_closed;
    options.access = ACCESS_READ_METADATA;
    IndexList indices;
    if (!rest_param_choice(call, "level",
                           (const char *const[]){"cluster", "indices", "shards", NULL},
                           &report.level, err) ||
        !read_metrics(&report, err) || !rest_indices(call, options, &indices, err))
        return false;
    Figures figures = {0};
    VEC_FOR_EACH(index, &indices)
        add_figures(&report, &figures, *index, ALL_SHARDS);
    JsonWriter *out = &call->out;
    json_begin_object(out);
    put_shard_counts(call, indices);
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

#define STATS_PARAMS                                              \
    "level groups fields fielddata_fields forbid_closed_indices " \
    "include_unloaded_segments " REST_INDICES_PARAMS

ROUTE_LIST(stats_routes, {HTTP_GET, "/_stats", get_stats, BODY_NONE, STATS_PARAMS},
           {HTTP_GET, "/_stats/{metric}", get_stats, BODY_NONE, STATS_PARAMS},
           {HTTP_GET, "/{index}/_stats", get_stats, BODY_NONE, STATS_PARAMS},
           {HTTP_GET, "/{index}/_stats/{metric}", get_stats, BODY_NONE, STATS_PARAMS});
