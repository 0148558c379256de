/* `_stats` of indices. */
#include "rest/cluster/metrics.h"
#include "rest/indices/survey.h"

typedef enum Level { LEVEL_CLUSTER, LEVEL_INDICES, LEVEL_SHARDS } Level;

static void put_totals(RestCall *call, CopyReports copies, FigureChoice choice)
{
    for (int all = 0; all < 2; all++) {
        FigureSum sum = figure_sum_of(copies, !all, call->arena);
        json_put_object(&call->out, all ? "total" : "primaries");
        figures_write(&call->out, &sum, choice);
        json_end_object(&call->out);
    }
}

static void put_shards(RestCall *call, const Survey *survey, const IndexSurvey *index,
                       FigureChoice choice)
{
    json_put_object(&call->out, "shards");
    for (int number = 0; number < index->meta->shard_count; number++) {
        json_put_array(&call->out, arena_format(call->arena, "%d", number).ptr);
        VEC_FOR_EACH(report, &index->shards[number])
            if (report_is_sound(report))
                figures_write_copy(&call->out, report, survey->state->members, choice, call->arena);
        json_end_array(&call->out);
    }
    json_end_object(&call->out);
}

static void put_indices(RestCall *call, const Survey *survey, FigureChoice choice, Level level)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "indices");
    VEC_FOR_EACH(index, survey) {
        const IndexMeta *meta = index->meta;
        json_key_str(out, meta->name);
        json_begin_object(out);
        json_put_string(out, "uuid", meta->uuid);
        json_put_text(out, "health", health_status_name(rest_index_health(call, meta, ALL_SHARDS)));
        json_put_text(out, "status", meta->closed ? "close" : "open");
        put_totals(call, index->copies, choice);
        if (level == LEVEL_SHARDS)
            put_shards(call, survey, index, choice);
        json_end_object(out);
    }
    json_end_object(out);
}

static bool get_stats(RestCall *call, Error *err)
{
    static const char *const levels[] = {"cluster", "indices", "shards", NULL};
    SurveyRequest request = {.steps = SURVEY_FIGURES, .groups = rest_param_list(call, "groups")};
    IndicesOptions options = INDICES_OPTIONS_DEFAULT;
    bool forbid_closed = true;
    if (!rest_param_bool(call, "forbid_closed_indices", &forbid_closed, err))
        return false;
    options.allow_closed = !forbid_closed;
    options.access = ACCESS_READ_METADATA;
    int level = LEVEL_INDICES;
    FigureChoice choice;
    Survey survey;
    if (!rest_param_choice(call, "level", levels, &level, err) ||
        !metrics_read_figures(call, "metric", &choice, err) ||
        !rest_survey(call, options, &request, &survey, err))
        return false;
    JsonWriter *out = &call->out;
    json_begin_object(out);
    put_survey_counts(out, &survey);
    json_put_object(out, "_all");
    put_totals(call, survey.copies, choice);
    json_end_object(out);
    if (level != LEVEL_CLUSTER)
        put_indices(call, &survey, choice, (Level)level);
    json_end_object(out);
    return true;
}

#define STATS_PARAMS FIGURE_PARAMS "forbid_closed_indices " REST_INDICES_PARAMS

ROUTE_LIST(stats_routes,
           {HTTP_GET, "/_stats", get_stats, BODY_NONE, STATS_PARAMS, NEED_MONITOR_INDEX},
           {HTTP_GET, "/_stats/{metric}", get_stats, BODY_NONE, STATS_PARAMS, NEED_MONITOR_INDEX},
           {HTTP_GET, "/{index}/_stats", get_stats, BODY_NONE, STATS_PARAMS, NEED_MONITOR_INDEX},
           {HTTP_GET, "/{index}/_stats/{metric}", get_stats, BODY_NONE, STATS_PARAMS,
            NEED_MONITOR_INDEX});
