/* `_nodes`, `_nodes/stats` and `_info`. */
#include "rest/cluster/nodes.h"
#include "base/clock.h"
#include "node/node.h"
#include "node/version.h"
#include "rest/cluster/metrics.h"
#include "rest/cluster/routing.h"

static MemberList rest_select_nodes(RestCall *call, StrList filters)
{
    return members_select(cluster_state(call->node->cluster, call->arena)->members, filters,
                          str_from(call->node->id), call->arena);
}

bool rest_inquire(RestCall *call, StrList filters, const Inquiry *inquiry, NodeAnswers *answers,
                  Error *err)
{
    int64_t millis = -1;
    if (!rest_param_millis(call, "timeout", &millis, err))
        return false;
    call->reads_only = true;
    *answers = node_inquire(call->node, rest_select_nodes(call, filters), inquiry,
                            millis < 0 ? 0 : MAX(millis, 1), &call->task, call->arena);
    return true;
}

const Json *answer_find(const Json *sections, const char *path)
{
    for (Str rest = str_from(path), key; sections && str_split_next(&rest, '.', &key);)
        sections = json_get_str(sections, key);
    return sections;
}

int64_t answer_int(const Json *sections, const char *path)
{
    const Json *value = answer_find(sections, path);
    return value && value->type == JSON_INT ? value->integer : 0;
}

void rest_put_node(JsonWriter *out, const Member *member)
{
    json_put_string(out, "name", member->name);
    json_put_string(out, "host", member_host(member));
    json_put_string(out, "ip", member_host(member));
    rest_put_member(out, member, "attributes");
}

void rest_write_node_failure(RestCall *call, Str node, const Error *cause)
{
    JsonWriter *out = &call->out;
    json_begin_object(out);
    json_put_text(out, "type", "failed_node_exception");
    json_put_string(out, "reason", arena_format(call->arena, "Failed node [%.*s]", STR_ARG(node)));
    json_put_string(out, "node_id", node);
    json_put_object(out, "caused_by");
    json_error_members(out, cause);
    json_end_object(out);
    json_end_object(out);
}

void rest_put_node_counts(RestCall *call, NodeAnswers answers)
{
    JsonWriter *out = &call->out;
    int64_t failed = 0;
    VEC_FOR_EACH(answer, &answers)
        failed += answer->failure != NULL;
    json_put_object(out, "_nodes");
    json_put_int(out, "total", (int64_t)answers.len);
    json_put_int(out, "successful", (int64_t)answers.len - failed);
    json_put_int(out, "failed", failed);
    if (failed) {
        json_put_array(out, "failures");
        VEC_FOR_EACH(answer, &answers)
            if (answer->failure)
                rest_write_node_failure(call, answer->member->id, answer->failure);
        json_end_array(out);
    }
    json_end_object(out);
    json_put_string(out, "cluster_name", call->node->cluster_name);
}

static bool reply_nodes(RestCall *call, StrList filters, const Inquiry *inquiry, Error *err)
{
    JsonWriter *out = &call->out;
    NodeAnswers answers;
    if (!rest_inquire(call, filters, inquiry, &answers, err))
        return false;
    json_begin_object(out);
    rest_put_node_counts(call, answers);
    json_put_object(out, "nodes");
    VEC_FOR_EACH(answer, &answers) {
        if (answer->failure)
            continue;
        json_key_str(out, answer->member->id);
        json_begin_object(out);
        if (inquiry->stats)
            json_put_int(out, "timestamp", clock_epoch_millis());
        else
            json_put_text(out, "version", API_VERSION);
        rest_put_node(out, answer->member);
        JSON_FOR_EACH(section, inquiry->stats ? answer->stats : answer->info) {
            json_key_str(out, section->key);
            json_raw(out, section->text);
        }
        json_end_object(out);
    }
    json_end_object(out);
    json_end_object(out);
    return true;
}

static const char *info_metric(size_t section)
{
    return node_info_sections[section].metric;
}

static const char *stats_metric(size_t section)
{
    return node_stats_sections[section].metric;
}

/* `_nodes/http` names metrics, and `_nodes/_local` nodes. Those that Trawl lacks are refused. */
static bool names_metrics(StrList words)
{
    static const char *const lacking[] = {"jvm", "remote_cluster_server", "usage", "hot_threads"};
    VEC_FOR_EACH(word, &words) {
        bool known = false;
        for (size_t i = 0; info_metric(i); i++)
            known |= str_is(*word, info_metric(i));
        for (size_t i = 0; i < COUNT_OF(lacking); i++)
            known |= str_is(*word, lacking[i]);
        if (!known)
            return false;
    }
    return true;
}

static bool get_info(RestCall *call, Error *err)
{
    Inquiry inquiry = {0};
    StrList filters = rest_param_list(call, "node_id"), metrics = rest_param_list(call, "metric");
    if (metrics.len == 0 && names_metrics(filters)) {
        metrics = filters;
        filters = (StrList){0};
    }
    bool none = metrics.len == 1 && str_is(metrics.items[0], "_none");
    return rest_param_bool(call, "flat_settings", &inquiry.flat_settings, err) &&
           (none || metrics_read(call, metrics, info_metric, &inquiry.info, err)) &&
           reply_nodes(call, filters, &inquiry, err);
}

static bool get_stats(RestCall *call, Error *err)
{
    static const char *const levels[] = {"node", "indices", "shards", NULL};
    Inquiry inquiry = {.groups = rest_param_list(call, "groups")};
    int level = FIGURES_OF_NODE;
    if (!metrics_read(call, rest_param_list(call, "metric"), stats_metric, &inquiry.stats, err) ||
        !metrics_read_figures(call, "index_metric", &inquiry.figures, err) ||
        !rest_param_choice(call, "level", levels, &level, err))
        return false;
    inquiry.level = (FigureLevel)level;
    if (rest_param(call, "index_metric").len &&
        !(inquiry.stats & node_section_bits(node_stats_sections, "indices")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "request [%.*s] contains index metrics but indices stats not requested",
                         STR_ARG(call->request->path));
    return reply_nodes(call, rest_param_list(call, "node_id"), &inquiry, err);
}

static void write_sum(RestCall *call, const Json *const *values, size_t count);

/* The JSON parser has limited their depth. */
static void put_summed_members(RestCall *call, const Json *const *objects, size_t count)
{
    const Json **values = arena_array(call->arena, const Json *, count);
    JSON_FOR_EACH(member, objects[0]) {
        size_t found = 0;
        for (size_t i = 0; i < count; i++) {
            values[found] = json_get_str(objects[i], member->key);
            found += values[found] != NULL;
        }
        json_key_str(&call->out, member->key);
        write_sum(call, values, found);
    }
}

/* Adds up the numbers, and joins the lists, at the same place in each node's answer. */
static void write_sum(RestCall *call, const Json *const *values, size_t count)
{
    JsonWriter *out = &call->out;
    if (values[0]->type == JSON_ARRAY) {
        json_begin_array(out);
        for (size_t i = 0; i < count; i++)
            JSON_FOR_EACH(element, values[i])
                json_value(out, element);
        json_end_array(out);
    } else if (values[0]->type == JSON_OBJECT) {
        json_begin_object(out);
        put_summed_members(call, values, count);
        json_end_object(out);
    } else {
        uint64_t sum = 0;
        for (size_t i = 0; i < count; i++)
            sum += (uint64_t)answer_int(values[i], "");
        json_int(out, (int64_t)sum);
    }
}

void rest_put_node_sum(RestCall *call, NodeAnswers answers, const char *name)
{
    VEC(const Json *) sections = {0};
    VEC_FOR_EACH(answer, &answers) {
        const Json *section = answer_find(answer->stats, name);
        if (section)
            vec_push(call->arena, &sections, section);
    }
    if (sections.len == 0)
        return;
    json_key(&call->out, name);
    write_sum(call, sections.items, sections.len);
}

static const char *summed_metric(size_t section)
{
    return (const char *const[]){"http", "ingest", "thread_pool", NULL}[section];
}

static bool get_cluster_info(RestCall *call, Error *err)
{
    uint32_t targets;
    Inquiry inquiry = {0};
    NodeAnswers answers;
    if (!metrics_read(call, rest_param_list(call, "target"), summed_metric, &targets, err))
        return false;
    for (size_t i = 0; summed_metric(i); i++)
        if (targets >> i & 1)
            inquiry.stats |= node_section_bits(node_stats_sections, summed_metric(i));
    if (!rest_inquire(call, (StrList){0}, &inquiry, &answers, err))
        return false;
    json_begin_object(&call->out);
    rest_put_node_counts(call, answers);
    for (size_t i = 0; summed_metric(i); i++)
        rest_put_node_sum(call, answers, summed_metric(i));
    json_end_object(&call->out);
    return true;
}

#define INFO(path)                                                                 \
    {                                                                              \
        HTTP_GET, path, get_info, BODY_NONE, "timeout flat_settings", NEED_MONITOR \
    }
#define STATS(path)                                                                  \
    {                                                                                \
        HTTP_GET, path, get_stats, BODY_NONE, "timeout " FIGURE_PARAMS, NEED_MONITOR \
    }

ROUTE_LIST(node_routes, INFO("/_nodes"), INFO("/_nodes/{node_id}"),
           INFO("/_nodes/{node_id}/{metric}"), INFO("/_nodes/{node_id}/info/{metric}"),
           STATS("/_nodes/stats"), STATS("/_nodes/{node_id}/stats"),
           STATS("/_nodes/stats/{metric}"), STATS("/_nodes/{node_id}/stats/{metric}"),
           STATS("/_nodes/stats/{metric}/{index_metric}"),
           STATS("/_nodes/{node_id}/stats/{metric}/{index_metric}"),
           {HTTP_GET, "/_info/{target}", get_cluster_info, BODY_NONE, "", NEED_MONITOR});
