/* `_segments` and `_shard_stores`: a few facts about each copy. */
#include "node/monitor/figures.h"
#include "rest/cluster/routing.h"
#include "rest/indices/survey.h"

/* Writes the value for one shard, or returns false if it has none. */
typedef bool (*ShardWriter)(RestCall *call, const Survey *survey, const IndexSurvey *index,
                            int number);

/* An index of which no shard has anything to say is left out. */
static void put_indices(RestCall *call, const Survey *survey, ShardWriter write)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "indices");
    VEC_FOR_EACH(index, survey) {
        JsonMark start = json_mark(out);
        bool any = false;
        json_key_str(out, index->meta->name);
        json_begin_object(out);
        json_put_object(out, "shards");
        for (int number = 0; number < index->meta->shard_count; number++) {
            JsonMark shard = json_mark(out);
            json_key_str(out, arena_format(call->arena, "%d", number));
            if (write(call, survey, index, number))
                any = true;
            else
                json_rewind(out, shard);
        }
        json_end_object(out);
        json_end_object(out);
        if (!any)
            json_rewind(out, start);
    }
    json_end_object(out);
}

/* Segments have no lasting names, so they go by their places. */
static void put_segments(RestCall *call, SegmentSummaries segments)
{
    JsonWriter *out = &call->out;
    int64_t committed = 0, searchable = 0;
    json_put_object(out, "segments");
    for (size_t i = 0; i < segments.len; i++) {
        const SegmentSummary *segment = &segments.items[i];
        committed += segment->committed;
        searchable += segment->searchable;
        json_put_object(out, arena_format(call->arena, "_%zu", i).ptr);
        json_put_int(out, "generation", (int64_t)i);
        json_put_int(out, "num_docs", segment->docs.live);
        json_put_int(out, "deleted_docs", segment->docs.deleted);
        json_put_int(out, "size_in_bytes", segment->bytes);
        json_put_bool(out, "committed", segment->committed);
        json_put_bool(out, "search", segment->searchable);
        json_put_text(out, "version", TRAWL_VERSION);
        json_put_bool(out, "compound", true);
        json_end_object(out);
    }
    json_end_object(out);
    json_put_int(out, "num_committed_segments", committed);
    json_put_int(out, "num_search_segments", searchable);
}

static bool write_segments(RestCall *call, const Survey *survey, const IndexSurvey *index,
                           int number)
{
    JsonWriter *out = &call->out;
    bool any = false;
    json_begin_array(out);
    VEC_FOR_EACH(report, &index->shards[number]) {
        if (!report_is_sound(report))
            continue;
        any = true;
        json_begin_object(out);
        put_copy_routing(out, report, survey->state->members, call->arena);
        put_segments(call, report->segments);
        json_end_object(out);
    }
    json_end_array(out);
    return any;
}

static bool get_segments(RestCall *call, Error *err)
{
    Survey survey;
    if (!rest_survey(call, INDICES_OPTIONS_DEFAULT, &(SurveyRequest){.steps = SURVEY_SEGMENTS},
                     &survey, err))
        return false;
    json_begin_object(&call->out);
    put_survey_counts(&call->out, &survey);
    put_indices(call, &survey, write_segments);
    json_end_object(&call->out);
    return true;
}

static void write_store(JsonWriter *out, const CopyReport *report)
{
    json_begin_object(out);
    json_key_str(out, report->member->id);
    json_begin_object(out);
    json_put_string(out, "name", report->member->name);
    rest_put_member(out, report->member, "attributes");
    json_end_object(out);
    json_put_string(out, "allocation_id", report->copy->id);
    json_put_text(out, "allocation",
                  report->failure   ? "unused"
                  : report->primary ? "primary"
                                    : "replica");
    if (report->failure) {
        json_put_object(out, "store_exception");
        json_error_members(out, report->failure);
        json_end_object(out);
    }
    json_end_object(out);
}

static bool write_stores(RestCall *call, const Survey *survey UNUSED, const IndexSurvey *index,
                         int number)
{
    JsonWriter *out = &call->out;
    StrList wanted = rest_param_list(call, "status");
    HealthStatus health = rest_index_health(call, index->meta, number);
    bool shown = wanted.len == 0 && health != HEALTH_GREEN;
    VEC_FOR_EACH(status, &wanted)
        shown |= str_is(*status, "all") || str_is(*status, health_status_name(health));
    json_begin_object(out);
    json_put_array(out, "stores");
    VEC_FOR_EACH(report, &index->shards[number])
        if (report->member)
            write_store(out, report);
    json_end_array(out);
    json_end_object(out);
    return shown;
}

static bool get_shard_stores(RestCall *call, Error *err)
{
    Survey survey;
    StrList wanted = rest_param_list(call, "status");
    int choice;
    VEC_FOR_EACH(status, &wanted) {
        Json given = json_of_string(STR("status"), *status);
        if (!json_read_choice(&given, (const char *const[]){"green", "yellow", "red", "all", NULL},
                              &choice, err))
            return false;
    }
    if (!rest_survey(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &(SurveyRequest){0},
                     &survey, err))
        return false;
    json_begin_object(&call->out);
    put_indices(call, &survey, write_stores);
    json_end_object(&call->out);
    return true;
}

#define STORES_PARAMS "status " REST_INDICES_PARAMS

ROUTE_LIST(report_routes,
           {HTTP_GET, "/_segments", get_segments, BODY_NONE, REST_INDICES_PARAMS,
            NEED_MONITOR_INDEX},
           {HTTP_GET, "/{index}/_segments", get_segments, BODY_NONE, REST_INDICES_PARAMS,
            NEED_MONITOR_INDEX},
           {HTTP_GET, "/_shard_stores", get_shard_stores, BODY_NONE, STORES_PARAMS,
            NEED_MONITOR_INDEX},
           {HTTP_GET, "/{index}/_shard_stores", get_shard_stores, BODY_NONE, STORES_PARAMS,
            NEED_MONITOR_INDEX});
