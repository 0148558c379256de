#include "rest/indices/recovery.h"
#include "base/clock.h"
#include "rest/indices/survey.h"

double progress_percent(Progress progress)
{
    int64_t wanted = progress.total - progress.reused;
    if (progress.total < 0)
        return -1;
    return progress.recovered < wanted ? 100.0 * (double)progress.recovered / (double)wanted : 100;
}

static const char *stage_of(const CopyReport *report)
{
    const ShardOpening *opening = &report->opening;
    if (report_is_sound(report))
        return "DONE";
    if (!opening->source[0])
        return "INIT";
    return opening->stop_millis ? "FINALIZE" : report->failure ? "INDEX" : "TRANSLOG";
}

static Recovery recovery_of(const CopyReport *report, const Members *members)
{
    const ShardOpening *opening = &report->opening;
    Str source = str_from(opening->source);
    bool is_done = report_is_sound(report);
    bool from_peer = source.len || (!is_done && !report->primary);
    int64_t end_millis = is_done ? opening->stop_millis : clock_epoch_millis();
    return (Recovery){
        .report = report,
        .type = from_peer               ? "PEER"
                : opening->copied_files ? "SNAPSHOT"
                : opening->was_new      ? "EMPTY_STORE"
                                        : "EXISTING_STORE",
        .stage = stage_of(report),
        .start_millis = opening->start_millis,
        .stop_millis = is_done ? opening->stop_millis : 0,
        .millis = opening->start_millis ? MAX(end_millis - opening->start_millis, 0) : 0,
        .source_id = source,
        .source = members_find(members, source),
        .files = {opening->files, opening->reused_files, opening->copied_files},
        .bytes = {opening->bytes, opening->reused_bytes, opening->copied_bytes},
        .operations = {is_done ? opening->operations : -1, 0, opening->operations},
    };
}

bool rest_recoveries(RestCall *call, Recoveries *recoveries, Error *err)
{
    Survey survey;
    bool active_only = false;
    if (!rest_param_bool(call, "active_only", &active_only, err) ||
        !rest_survey(call, INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), &(SurveyRequest){0},
                     &survey, err))
        return false;
    *recoveries = (Recoveries){0};
    VEC_FOR_EACH(report, &survey.copies) {
        bool is_active =
            report->member && !report->copy->in_sync && report->copy->failures < COPY_FAILURES_MAX;
        if (is_active || (!active_only && report_is_sound(report)))
            vec_push(call->arena, recoveries, recovery_of(report, survey.state->members));
    }
    return true;
}

static void put_endpoint(JsonWriter *out, const char *key, Str id, const Member *member)
{
    json_put_object(out, key);
    if (id.len)
        json_put_string(out, "id", id);
    if (member) {
        json_put_string(out, "host", member_host(member));
        json_put_string(out, "transport_address", member_address(member));
        json_put_string(out, "ip", member_host(member));
        json_put_string(out, "name", member->name);
    }
    json_end_object(out);
}

static void put_progress(RestCall *call, const char *key, const char *unit, Progress progress)
{
    JsonWriter *out = &call->out;
    json_put_object(out, key);
    json_put_int(out, arena_format(call->arena, "total%s", unit).ptr, progress.total);
    json_put_int(out, arena_format(call->arena, "reused%s", unit).ptr, progress.reused);
    json_put_int(out, arena_format(call->arena, "recovered%s", unit).ptr, progress.recovered);
    json_put_string(out, "percent",
                    arena_format(call->arena, "%.1f%%", progress_percent(progress)));
    json_end_object(out);
}

static void write_recovery(RestCall *call, const Recovery *recovery)
{
    JsonWriter *out = &call->out;
    const CopyReport *report = recovery->report;
    json_begin_object(out);
    json_put_int(out, "id", report->number);
    json_put_text(out, "type", recovery->type);
    json_put_text(out, "stage", recovery->stage);
    json_put_bool(out, "primary", report->primary);
    json_put_int(out, "start_time_in_millis", recovery->start_millis);
    if (recovery->stop_millis)
        json_put_int(out, "stop_time_in_millis", recovery->stop_millis);
    json_put_int(out, "total_time_in_millis", recovery->millis);
    put_endpoint(out, "source", recovery->source_id, recovery->source);
    put_endpoint(out, "target", report->member->id, report->member);
    json_put_object(out, "index");
    put_progress(call, "size", "_in_bytes", recovery->bytes);
    put_progress(call, "files", "", recovery->files);
    json_end_object(out);
    put_progress(call, "translog", "", recovery->operations);
    json_end_object(out);
}

static bool get_recovery(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    Recoveries recoveries;
    if (!rest_recoveries(call, &recoveries, err))
        return false;
    json_begin_object(out);
    for (size_t i = 0; i < recoveries.len;) {
        const IndexMeta *meta = recoveries.items[i].report->meta;
        json_key_str(out, meta->name);
        json_begin_object(out);
        json_put_array(out, "shards");
        while (i < recoveries.len && recoveries.items[i].report->meta == meta)
            write_recovery(call, &recoveries.items[i++]);
        json_end_array(out);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

ROUTE_LIST(recovery_routes,
           {HTTP_GET, "/_recovery", get_recovery, BODY_NONE, RECOVERY_PARAMS, NEED_MONITOR_INDEX},
           {HTTP_GET, "/{index}/_recovery", get_recovery, BODY_NONE, RECOVERY_PARAMS,
            NEED_MONITOR_INDEX});
