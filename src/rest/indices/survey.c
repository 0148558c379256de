#include "rest/indices/survey.h"

bool rest_survey(RestCall *call, IndicesOptions defaults, const SurveyRequest *request,
                 Survey *survey, Error *err)
{
    IndexMetaList indices;
    if (!rest_metadata(call, defaults, &indices, err))
        return false;
    *survey = node_survey(call->node, indices, request, &call->task, call->arena);
    return true;
}

static void put_failure(JsonWriter *out, const CopyReport *report)
{
    json_begin_object(out);
    json_put_int(out, "shard", report->number);
    json_put_string(out, "index", report->meta->name);
    json_put_string(out, "node", report->copy->node);
    json_put_object(out, "reason");
    json_error_members(out, report->failure);
    json_end_object(out);
    json_end_object(out);
}

const Error *put_survey_counts(JsonWriter *out, const Survey *survey)
{
    int64_t total = 0, successful = 0, failed = 0;
    const Error *first = NULL;
    VEC_FOR_EACH(index, survey) {
        for (int number = 0; number < index->meta->shard_count; number++) {
            int64_t earlier = successful + failed;
            VEC_FOR_EACH(report, &index->shards[number]) {
                successful += report_is_sound(report);
                failed += report_has_failed(report);
            }
            /* At the end of a move there is one copy too many. */
            total += MAX(successful + failed - earlier, (int64_t)index->meta->replica_count + 1);
        }
    }
    json_put_object(out, "_shards");
    json_put_int(out, "total", total);
    json_put_int(out, "successful", successful);
    json_put_int(out, "failed", failed);
    if (failed) {
        json_put_array(out, "failures");
        VEC_FOR_EACH(report, &survey->copies) {
            if (!report_has_failed(report))
                continue;
            first = first ? first : report->failure;
            put_failure(out, report);
        }
        json_end_array(out);
    }
    json_end_object(out);
    return first;
}

HealthStatus rest_index_health(RestCall *call, const IndexMeta *meta, int shard)
{
    Error gone;
    Health health = {0};
    Index *index = node_index(call->node, meta->name, call->arena, &gone);
    if (!index || shard >= index_shard_count(index))
        return HEALTH_RED;
    health_add(&health, index, shard, call->arena);
    return health.status;
}
