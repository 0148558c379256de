#include "node/lifecycle/schedule.h"
#include "base/units.h"
#include "cluster/index_settings.h"
#include "cluster/stream/policy.h"
#include "codec/date/calendar.h"
#include "node/admin/rollover.h"
#include "node/node.h"
#include "json/compose.h"

Manager manager_of(const DataStream *stream, const Settings *settings)
{
    bool has_policy = setting_str(&setting_lifecycle_name, settings).len > 0;
    bool has_lifecycle =
        stream && stream->lifecycle && json_get(stream->lifecycle, "enabled")->boolean;
    if (has_policy && (!has_lifecycle || setting_bool(&setting_prefer_ilm, settings)))
        return MANAGER_ILM;
    return has_lifecycle ? MANAGER_STREAM : MANAGER_NONE;
}

const char *manager_name(Manager manager)
{
    static const char *const names[] = {"Unmanaged", "Data stream lifecycle",
                                        "Index Lifecycle Management"};
    return names[manager];
}

typedef struct Retention {
    int64_t millis;
    const char *source;
} Retention;

static Retention effective_retention(Node *node, const StreamLifecycle *lifecycle)
{
    int64_t usual = node_setting_int(node, &setting_default_retention);
    int64_t most = node_setting_int(node, &setting_max_retention);
    Retention retention = {lifecycle->retention_millis, "data_stream_configuration"};
    if (retention.millis == KEEP_FOREVER && usual != KEEP_FOREVER)
        retention = (Retention){usual, "default_global_retention"};
    if (most != KEEP_FOREVER && (retention.millis == KEEP_FOREVER || retention.millis > most))
        retention = (Retention){most, "max_global_retention"};
    return retention;
}

/* A short retention needs small indices, since they are deleted whole. */
static Str automatic_age(int64_t retention_millis)
{
    const int64_t day = MILLIS_PER_DAY;
    if (retention_millis == KEEP_FOREVER || retention_millis > 90 * day)
        return STR("30d");
    return retention_millis > 14 * day ? STR("7d") : retention_millis > day ? STR("1d") : STR("1h");
}

/* From pairs such as `max_docs=5`. */
static const Json *conditions_of(StrList pairs, int64_t retention_millis, Arena *arena, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    VEC_FOR_EACH(pair, &pairs) {
        Str value = *pair, key = STR_NONE;
        int64_t number;
        str_split_next(&value, '=', &key);
        json_key_str(&out, key);
        if (str_is(key, "max_age") && str_is(value, "auto"))
            json_string(&out, automatic_age(retention_millis));
        else if (str_to_int64(value, &number))
            json_int(&out, number);
        else
            json_string(&out, value);
    }
    json_end_object(&out);
    return json_from_writer(arena, &out, err);
}

static const Json *default_rollover(Node *node, int64_t retention_millis, Arena *arena, Error *err)
{
    return conditions_of(node_setting_list(node, &setting_default_rollover, arena),
                         retention_millis, arena, err);
}

bool lifecycle_check_settings(const Settings *settings, Arena *arena, Error *err)
{
    int64_t usual = setting_int(&setting_default_retention, settings);
    int64_t most = setting_int(&setting_max_retention, settings);
    if (most != KEEP_FOREVER && usual > most)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] cannot be greater than [%s]",
                         setting_default_retention.name, setting_max_retention.name);
    const Json *given = conditions_of(setting_list(&setting_default_rollover, settings, arena),
                                      KEEP_FOREVER, arena, err);
    RolloverConditions conditions = {0};
    return (given && rollover_conditions_read(given, arena, &conditions, err) &&
            (conditions.len || error_set(err, ERR_ILLEGAL_ARGUMENT, "it has no condition"))) ||
           error_wrap(err, ERR_ILLEGAL_ARGUMENT, "invalid [%s]: %s", setting_default_rollover.name,
                      err->reason);
}

static bool is_being_written(const ClusterState *state, const IndexMeta *meta,
                             const Schedule *schedule)
{
    if (schedule->stream)
        return str_equals(stream_write_index(schedule->stream)->name, meta->name);
    VEC_FOR_EACH(alias, &meta->aliases)
        if (alias->is_write_index == TRISTATE_TRUE)
            return true;
    const IndexGroup *group =
        cluster_state_group(state, setting_str(&setting_rollover_alias, &meta->settings));
    if (group && group->writer && str_equals(group->writer->index->name, meta->name))
        return true;
    return schedule->rollover && !meta->rollover_millis &&
           !setting_bool(&setting_indexing_complete, &meta->settings);
}

static int64_t origin_of(const IndexMeta *meta, const Schedule *schedule)
{
    int64_t origin = setting_int(&setting_origination_date, &meta->settings);
    /* A downsampled index has its source's rollover, which is before its own creation. */
    if (origin < 0)
        origin = meta->rollover_millis ? meta->rollover_millis
                                       : setting_int(&setting_creation_date, &meta->settings);
    /* A time-series index takes points until its end, however long ago it was rolled over. */
    TimeSpan span;
    return schedule->stream && index_time_span(meta, &span) ? MAX(origin, span.end) : origin;
}

static bool follow_policy(const ClusterState *state, const IndexMeta *meta, Arena *arena,
                          Schedule *schedule, Error *err)
{
    Policy policy;
    schedule->policy = definitions_find(state->definitions[DEFINITION_POLICY],
                                        setting_str(&setting_lifecycle_name, &meta->settings));
    if (!schedule->policy)
        return true;
    if (!policy_read(json_get(schedule->policy->body, "policy"), arena, &policy, err))
        return false;
    schedule->rollover = policy.rollover;
    schedule->retention_millis = policy.retention_millis;
    return true;
}

static bool follow_stream(Node *node, Arena *arena, Schedule *schedule, Error *err)
{
    if (!lifecycle_read(schedule->stream->lifecycle, &schedule->lifecycle, err))
        return false;
    schedule->retention_millis = effective_retention(node, &schedule->lifecycle).millis;
    schedule->rollover = default_rollover(node, schedule->retention_millis, arena, err);
    return schedule->rollover != NULL;
}

bool schedule_of(Node *node, const ClusterState *state, const IndexMeta *meta, Arena *arena,
                 Schedule *schedule, Error *err)
{
    const DataStream *stream = cluster_state_owner(state, meta->name);
    *schedule = (Schedule){.manager = manager_of(stream, &meta->settings),
                           .stream = stream,
                           .retention_millis = KEEP_FOREVER,
                           .origin_millis = NEVER};
    if (schedule->manager == MANAGER_NONE)
        return true;
    if (!(schedule->manager == MANAGER_ILM ? follow_policy(state, meta, arena, schedule, err)
                                           : follow_stream(node, arena, schedule, err)))
        return false;
    if (!is_being_written(state, meta, schedule))
        schedule->origin_millis = origin_of(meta, schedule);
    return true;
}

bool schedule_has_aged(const Schedule *schedule, int64_t age_millis, int64_t now_millis)
{
    return age_millis != KEEP_FOREVER && schedule->origin_millis <= now_millis &&
           now_millis - schedule->origin_millis >= age_millis;
}

bool lifecycle_describe(Node *node, const Json **lifecycle, LifecycleView view, Arena *arena,
                        Error *err)
{
    StreamLifecycle parsed;
    if (!*lifecycle || (*lifecycle)->type == JSON_NULL)
        return true;
    if (!lifecycle_read(*lifecycle, &parsed, err))
        return false;
    Retention retention = effective_retention(node, &parsed);
    const Json *rollover = default_rollover(node, retention.millis, arena, err);
    if (!rollover)
        return false;
    JsonWriter out = {0};
    json_begin_object(&out);
    JSON_FOR_EACH(member, *lifecycle) {
        json_key_str(&out, member->key);
        json_value(&out, member);
    }
    if (view.with_retention && parsed.enabled && retention.millis != KEEP_FOREVER) {
        json_put_text(&out, "effective_retention", units_format_millis(retention.millis).text);
        json_put_text(&out, "retention_determined_by", retention.source);
    }
    json_put_value(&out, "rollover", view.with_rollover ? rollover : NULL);
    json_end_object(&out);
    return (*lifecycle = json_from_writer(arena, &out, err)) != NULL;
}
