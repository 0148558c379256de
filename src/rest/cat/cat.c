/* `_cat/indices`, `_cat/count`, `_cat/health`, `_cat/master` and `_cat/pending_tasks`. */
#include "base/clock.h"
#include "cluster/index_settings.h"
#include "node/health.h"
#include "node/node.h"
#include "rest/cat/figures.h"
#include "rest/indices/survey.h"
#include "rest/search/common.h"

static const CatColumn index_columns[] = {
    {"health", "h", CAT_TEXT, false, "green, yellow or red"},
    {"status", "s", CAT_TEXT, false, "open or close"},
    {"index", "i,idx", CAT_TEXT, false, "name"},
    {"uuid", "id", CAT_TEXT, false, "id"},
    {"pri", "p,shards.primary,shardsPrimary", CAT_NUMBER, false, "primary shards"},
    {"rep", "r,shards.replica,shardsReplica", CAT_NUMBER, false, "replicas of each shard"},
    {"docs.count", "dc,docsCount", CAT_NUMBER, false, "searchable documents"},
    {"docs.deleted", "dd,docsDeleted", CAT_NUMBER, false, "deleted documents that await a merge"},
    {"store.size", "ss,storeSize", CAT_BYTES, false, "size of all copies"},
    {"pri.store.size", "", CAT_BYTES, false, "size of the primaries"},
    {"dataset.size", "", CAT_BYTES, false, "size of the data"},
    {"creation.date", "cd", CAT_NUMBER, true, "time of creation, in milliseconds"},
    {"creation.date.string", "cds", CAT_TEXT, true, "time of creation"},
};

/* Figures that lack a primary's would mislead. */
static void add_index_row(CatTable *table, const IndexSurvey *index, HealthStatus status,
                          bool primaries_only)
{
    Arena *arena = table->call->arena;
    const IndexMeta *meta = index->meta;
    FigureSum primaries = figure_sum_of(index->copies, true, arena);
    FigureSum all = figure_sum_of(index->copies, false, arena);
    int answered = 0;
    VEC_FOR_EACH(report, &index->copies)
        answered += report->primary && report_is_sound(report);
    bool known = answered == meta->shard_count && !meta->closed;
    const ShardStats *stats = &primaries.copies.shard;
    const int64_t figures[] = {stats->docs, stats->deleted_docs, all.copies.shard.store_bytes,
                               stats->store_bytes, stats->store_bytes};
    int64_t created = setting_int(&setting_creation_date, &meta->settings);
    cat_text(table, str_from(health_status_name(status)));
    cat_text(table, meta->closed ? STR("close") : STR("open"));
    cat_text(table, meta->name);
    cat_text(table, meta->uuid);
    cat_number(table, meta->shard_count);
    cat_number(table, meta->replica_count);
    cat_numbers(table, known, figures, COUNT_OF(figures));
    cat_number(table, created);
    cat_text(table, rest_date_text(arena, created));
    cat_figures_of_sum(table, !known ? NULL : primaries_only ? &primaries : &all);
    cat_figures_of_sum(table, known ? &primaries : NULL);
}

static bool cat_indices(RestCall *call, Error *err)
{
    CatTable table = cat_table_with_primary_figures(
        cat_table_with_figures(call, index_columns, COUNT_OF(index_columns)));
    Survey survey;
    int only = -1;
    bool primaries_only = false;
    if (!rest_param_choice(call, "health", (const char *const[]){"green", "yellow", "red", NULL},
                           &only, err) ||
        !rest_param_bool(call, "pri", &primaries_only, err) ||
        !rest_survey(call, INDICES_OPTIONS_METADATA(0), &(SurveyRequest){.steps = SURVEY_FIGURES},
                     &survey, err))
        return false;
    VEC_FOR_EACH(index, &survey) {
        HealthStatus status = rest_index_health(call, index->meta, ALL_SHARDS);
        if (only < 0 || only == (int)status)
            add_index_row(&table, index, status, primaries_only);
    }
    return cat_reply(&table, err);
}

enum { TIME_COLUMN_COUNT = 2 };
#define TIME_COLUMNS                                                         \
    {"epoch", "t,time", CAT_NUMBER, false, "seconds since 1970"},            \
    {                                                                        \
        "timestamp", "ts,hms,hhmmss", CAT_TEXT, false, "time of day, in UTC" \
    }

static bool cat_count(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        TIME_COLUMNS,
        {"count", "dc,docs.count,docsCount", CAT_NUMBER, false, "searchable documents"}};
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    SearchOutcome outcome;
    if (!search_count(call, &outcome, err))
        return false;
    if (search_has_failed(&outcome, false)) {
        call->status = search_write_failure(&outcome, &call->out);
        return true;
    }
    /* The table has no place to name a cluster that was left out. */
    const Error *absence = clusters_first_absence(outcome.clusters);
    if (absence) {
        *err = *absence;
        return false;
    }
    cat_moment(&table, clock_epoch_millis());
    cat_number(&table, outcome.partial.total);
    return cat_reply(&table, err);
}

static const CatColumn health_columns[] = {
    TIME_COLUMNS,
    {"cluster", "cl", CAT_TEXT, false, "cluster name"},
    {"status", "st", CAT_TEXT, false, "green, yellow or red"},
    {"node.total", "nt,nodeTotal", CAT_NUMBER, false, "nodes"},
    {"node.data", "nd,nodeData", CAT_NUMBER, false, "nodes that store data"},
    {"shards", "sh,shards.total,shardsTotal", CAT_NUMBER, false, "active copies"},
    {"pri", "p,shards.primary,shardsPrimary", CAT_NUMBER, false, "active primaries"},
    {"relo", "r,shards.relocating,shardsRelocating", CAT_NUMBER, false, "copies on the move"},
    {"init", "i,shards.initializing,shardsInitializing", CAT_NUMBER, false, "copies being opened"},
    {"unassign", "u,shards.unassigned,shardsUnassigned", CAT_NUMBER, false,
     "copies without a node"},
    {"unassign.pri", "up,shards.unassigned.primary", CAT_NUMBER, false, "primaries without a node"},
    {"pending_tasks", "pt,pendingTasks", CAT_NUMBER, false, "queued changes"},
    {"max_task_wait_time", "mtwt,maxTaskWaitTime", CAT_TEXT, false,
     "wait of the oldest queued change"},
    {"active_shards_percent", "asp,activeShardsPercent", CAT_TEXT, false,
     "share of the copies that are active"},
};

static bool cat_health(RestCall *call, Error *err)
{
    CatTable table = {
        .call = call, .columns = health_columns, .column_count = COUNT_OF(health_columns)};
    IndicesOptions everything = {.allow_no_indices = true,
                                 .expand_open = true,
                                 .expand_closed = true,
                                 .expand_hidden = true,
                                 .allow_closed = true};
    IndexList indices;
    bool with_time = true;
    if (!rest_param_bool(call, "ts", &with_time, err) ||
        !node_resolve(call->node, (StrList){0}, everything, call->arena, &indices, err))
        return false;
    Health health = health_of_cluster(call->node, indices, call->arena);
    int64_t nodes = (int64_t)cluster_state(call->node->cluster, call->arena)->members->len;
    if (with_time) {
        cat_moment(&table, clock_epoch_millis());
    } else {
        table.columns += TIME_COLUMN_COUNT;
        table.column_count -= TIME_COLUMN_COUNT;
    }
    cat_text(&table, call->node->cluster_name);
    cat_text(&table, str_from(health_status_name(health.status)));
    const int64_t figures[] = {nodes,
                               nodes,
                               health.active,
                               health.active_primaries,
                               health.relocating,
                               health.initializing,
                               health.unassigned,
                               health.unassigned_primaries,
                               0};
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        cat_number(&table, figures[i]);
    cat_text(&table, STR("-"));
    cat_text(&table, arena_format(call->arena, "%.1f%%", health_active_percent(&health)));
    return cat_reply(&table, err);
}

static bool cat_master(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {{"id", "", CAT_TEXT, false, "the leader's id"},
                                        {"host", "h", CAT_TEXT, false, "its host"},
                                        {"ip", "", CAT_TEXT, false, "its address"},
                                        {"node", "n", CAT_TEXT, false, "its name"}};
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    const Member *leader = members_leader(cluster_state(call->node->cluster, call->arena)->members);
    cat_text(&table, leader ? leader->id : STR("-"));
    cat_text(&table, leader ? member_host(leader) : STR("-"));
    cat_text(&table, leader ? member_host(leader) : STR("-"));
    cat_text(&table, leader ? leader->name : STR("-"));
    return cat_reply(&table, err);
}

/* Changes take a lock, and form no queue. */
static bool cat_pending_tasks(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"insertOrder", "o", CAT_NUMBER, false, "place in the queue"},
        {"timeInQueue", "t", CAT_MILLIS, false, "time waited"},
        {"priority", "p", CAT_TEXT, false, "priority"},
        {"source", "s", CAT_TEXT, false, "what asked for the change"}};
    return cat_reply(
        &(CatTable){.call = call, .columns = columns, .column_count = COUNT_OF(columns)}, err);
}

#define INDICES_PARAMS CAT_PARAMS " health pri expand_wildcards"

ROUTE_LIST(
    cat_routes,
    {HTTP_GET, "/_cat/indices", cat_indices, BODY_NONE, INDICES_PARAMS, NEED_MONITOR_INDEX},
    {HTTP_GET, "/_cat/indices/{index}", cat_indices, BODY_NONE, INDICES_PARAMS, NEED_MONITOR_INDEX},
    {HTTP_GET | HTTP_POST, "/_cat/count", cat_count, BODY_NONE, CAT_PARAMS, NEED_READ},
    {HTTP_GET | HTTP_POST, "/_cat/count/{index}", cat_count, BODY_NONE, CAT_PARAMS, NEED_READ},
    {HTTP_GET, "/_cat/health", cat_health, BODY_NONE, CAT_PARAMS " ts", NEED_MONITOR},
    {HTTP_GET, "/_cat/pending_tasks", cat_pending_tasks, BODY_NONE, CAT_PARAMS, NEED_MONITOR},
    {HTTP_GET, "/_cat/master", cat_master, BODY_NONE, CAT_PARAMS, NEED_MONITOR});
