#include "search/clusters.h"
#include "search/failures.h"

static const char *const status_names[] = {"running", "successful", "partial", "skipped", "failed"};

static void open_report(JsonWriter *out, const ClusterReport *report)
{
    json_key_str(out, report->alias.len ? report->alias : STR(LOCAL_CLUSTER));
    json_begin_object(out);
}

static void put_details(JsonWriter *out, const ClusterReport *report)
{
    open_report(out, report);
    json_put_text(out, "status", status_names[report->status]);
    json_put_string(out, "indices", report->indices);
    if (report->has_answered)
        json_put_int(out, "took", report->took_millis);
    json_put_bool(out, "timed_out", report->timed_out);
    if (report->has_answered) {
        search_open_shards(out, report->shards, report->failures.len);
        json_end_object(out);
    }
    if (report->failures.len)
        search_put_failure_list(out, "failures", report->failures);
    json_end_object(out);
}

void clusters_put(JsonWriter *out, const ClusterReports *clusters)
{
    if (!clusters)
        return;
    json_put_object(out, "_clusters");
    json_put_int(out, "total", (int64_t)clusters->len);
    int64_t counts[COUNT_OF(status_names)] = {0};
    VEC_FOR_EACH(report, clusters)
        counts[report->status]++;
    for (size_t status = 0; status < COUNT_OF(counts); status++)
        json_put_int(out, status_names[status], counts[status]);
    json_put_object(out, "details");
    VEC_FOR_EACH(report, clusters)
        put_details(out, report);
    json_end_object(out);
    json_end_object(out);
}

void clusters_put_profile(JsonWriter *out, const ClusterReports *clusters)
{
    if (!clusters)
        return;
    json_put_object(out, "clusters");
    VEC_FOR_EACH(report, clusters) {
        if (report->alias.len == 0 || !report->has_answered)
            continue;
        open_report(out, report);
        json_put_bool(out, "minimize_roundtrips", report->sent_hits_unasked);
        json_put_bool(out, "chosen_by_cost", report->chose_by_cost);
        json_put_int(out, "round_trips", report->round_trips);
        json_end_object(out);
    }
    json_end_object(out);
}

const Error *clusters_first_absence(const ClusterReports *clusters)
{
    for (size_t i = 0; clusters && i < clusters->len; i++)
        if (clusters->items[i].status == CLUSTER_SKIPPED)
            return clusters->items[i].failures.items[0];
    return NULL;
}
