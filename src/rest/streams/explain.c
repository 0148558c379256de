#include "rest/streams/explain.h"
#include "base/clock.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "node/lifecycle/report.h"
#include "node/node.h"

bool reply_explained(RestCall *call, Manager manager, IndexExplainer explain, Error *err)
{
    JsonWriter *out = &call->out;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    IndexMetaList indices;
    LifecycleReport report;
    bool only_managed = false, only_errors = false;
    if (!rest_param_bool(call, "only_managed", &only_managed, err) ||
        !rest_param_bool(call, "only_errors", &only_errors, err) ||
        !resolve_indices(state, rest_param_list(call, "index"),
                         INDICES_OPTIONS_METADATA(ACCESS_READ_METADATA), call->arena, &indices,
                         err) ||
        !lifecycle_report(call->node, call->arena, &report, err))
        return false;
    json_begin_object(out);
    json_put_object(out, "indices");
    VEC_FOR_EACH(meta, &indices) {
        Schedule schedule;
        if (!schedule_of(call->node, state, *meta, call->arena, &schedule, err))
            return false;
        bool managed = schedule.manager == manager;
        const Error *failure = managed ? str_map_get(&report.failures, (*meta)->uuid) : NULL;
        if ((only_managed && !managed) || (only_errors && !failure))
            continue;
        json_key_str(out, (*meta)->name);
        json_begin_object(out);
        json_put_string(out, "index", (*meta)->name);
        if (!explain(call, *meta, &schedule, failure, err))
            return false;
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

void put_time_since(const char *key, int64_t millis, JsonWriter *out)
{
    json_put_text(out, key, units_format_millis(MAX(clock_epoch_millis() - millis, 0)).text);
}

void put_index_creation(const IndexMeta *meta, JsonWriter *out)
{
    int64_t created = setting_int(&setting_creation_date, &meta->settings);
    json_put_int(out, "index_creation_date_millis", created);
    put_time_since("time_since_index_creation", created, out);
}
