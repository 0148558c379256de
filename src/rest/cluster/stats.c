/* `_cluster/stats`. */
#include "base/clock.h"
#include "node/health.h"
#include "node/node.h"
#include "node/version.h"
#include "rest/cluster/nodes.h"
#include "rest/cluster/usage.h"

/* What several nodes share counts once. */
typedef enum Sharing { OWN, SHARED_BY_HOST, SHARED_BY_MOUNT } Sharing;

/* A figure of the cluster, and the figure of a node that it adds up. */
typedef struct Total {
    const char *name, *path;
} Total;

typedef struct TotalGroup {
    const char *name;
    Sharing sharing;
    Total totals[4];
} TotalGroup;

static const TotalGroup index_groups[] = {
    {"docs",
     OWN,
     {{"count", "allocations.primary_docs"}, {"deleted", "allocations.primary_deleted_docs"}}},
    {"store",
     OWN,
     {{"size_in_bytes", "indices.store.size_in_bytes"},
      {"total_data_set_size_in_bytes", "indices.store.total_data_set_size_in_bytes"}}},
    {"segments",
     OWN,
     {{"count", "indices.segments.count"},
      {"index_writer_memory_in_bytes", "indices.segments.index_writer_memory_in_bytes"}}},
};

static const TotalGroup memory_group = {"mem",
                                        SHARED_BY_HOST,
                                        {{"total_in_bytes", "os.mem.total_in_bytes"},
                                         {"free_in_bytes", "os.mem.free_in_bytes"},
                                         {"used_in_bytes", "os.mem.used_in_bytes"}}};

static const TotalGroup process_cpu_group = {"cpu", OWN, {{"percent", "process.cpu.percent"}}};

static const TotalGroup fs_group = {"fs",
                                    SHARED_BY_MOUNT,
                                    {{"total_in_bytes", "fs.total.total_in_bytes"},
                                     {"free_in_bytes", "fs.total.free_in_bytes"},
                                     {"available_in_bytes", "fs.total.available_in_bytes"}}};

static Str sharing_key(const NodeAnswer *answer, Sharing sharing, Arena *arena)
{
    if (sharing == OWN)
        return answer->member->id;
    const Json *paths = answer_find(answer->stats, "fs.data");
    const Json *mount =
        sharing == SHARED_BY_MOUNT && paths && paths->len ? json_get(paths + 1, "mount") : NULL;
    Str where = mount ? mount->text : STR("");
    return arena_format(arena, "%.*s %.*s", STR_ARG(member_host(answer->member)), STR_ARG(where));
}

static int64_t add_up(NodeAnswers answers, Sharing sharing, bool of_info, const char *path,
                      Arena *arena)
{
    StrMap counted = {0};
    uint64_t sum = 0;
    VEC_FOR_EACH(answer, &answers) {
        StrMapEntry *entry = str_map_entry(arena, &counted, sharing_key(answer, sharing, arena));
        if (!entry->value)
            sum += (uint64_t)answer_int(of_info ? answer->info : answer->stats, path);
        entry->value = answer;
    }
    return (int64_t)sum;
}

static void put_group(RestCall *call, NodeAnswers answers, const TotalGroup *group)
{
    json_put_object(&call->out, group->name);
    for (const Total *total = group->totals; total->name; total++)
        json_put_int(&call->out, total->name,
                     add_up(answers, group->sharing, false, total->path, call->arena));
    json_end_object(&call->out);
}

static bool put_indices(RestCall *call, NodeAnswers answers, IndexList indices,
                        const Health *health, Error *err)
{
    JsonWriter *out = &call->out;
    int64_t primaries = health->active_primaries;
    json_put_object(out, "indices");
    json_put_int(out, "count", (int64_t)indices.len);
    json_put_object(out, "shards");
    json_put_int(out, "total", health->active);
    json_put_int(out, "primaries", primaries);
    json_put_double(out, "replication",
                    primaries ? (double)(health->active - primaries) / (double)primaries : 0);
    json_end_object(out);
    for (size_t i = 0; i < COUNT_OF(index_groups); i++)
        put_group(call, answers, &index_groups[i]);
    if (!rest_put_usage(call, indices, err))
        return false;
    json_end_object(out);
    return true;
}

static void put_descriptors(JsonWriter *out, NodeAnswers answers)
{
    int64_t least = answers.len ? INT64_MAX : 0, most = 0;
    double sum = 0;
    VEC_FOR_EACH(answer, &answers) {
        int64_t open = answer_int(answer->stats, "process.open_file_descriptors");
        least = MIN(least, open);
        most = MAX(most, open);
        sum += (double)open;
    }
    json_put_object(out, "open_file_descriptors");
    json_put_int(out, "min", least);
    json_put_int(out, "max", most);
    json_put_int(out, "avg", answers.len ? (int64_t)(sum / (double)answers.len) : 0);
    json_end_object(out);
}

static void put_nodes(RestCall *call, NodeAnswers answers)
{
    JsonWriter *out = &call->out;
    json_put_object(out, "nodes");
    json_put_object(out, "count");
    json_put_int(out, "total", (int64_t)answers.len);
    json_put_int(out, "data", (int64_t)answers.len);
    json_put_int(out, "master", (int64_t)answers.len);
    json_end_object(out);
    json_key(out, "versions");
    json_raw(out, STR("[\"" API_VERSION "\"]"));
    json_put_object(out, "os");
    json_put_int(out, "available_processors",
                 add_up(answers, SHARED_BY_HOST, true, "os.available_processors", call->arena));
    json_put_int(out, "allocated_processors",
                 add_up(answers, OWN, true, "os.allocated_processors", call->arena));
    put_group(call, answers, &memory_group);
    json_end_object(out);
    json_put_object(out, "process");
    put_group(call, answers, &process_cpu_group);
    put_descriptors(out, answers);
    json_end_object(out);
    put_group(call, answers, &fs_group);
    rest_put_node_sum(call, answers, "indexing_pressure");
    json_key(out, "plugins");
    json_raw(out, STR("[]"));
    json_end_object(out);
}

static bool get_cluster_stats(RestCall *call, Error *err)
{
    JsonWriter *out = &call->out;
    Inquiry inquiry = {.info = node_section_bits(node_info_sections, "os"),
                       .stats =
                           node_section_bits(node_stats_sections,
                                             "indices os process fs allocations indexing_pressure"),
                       .figures.sections = UINT32_MAX};
    IndicesOptions everything = INDICES_OPTIONS_METADATA(0);
    everything.expand_hidden = true;
    NodeAnswers answers, sound = {0};
    IndexList indices;
    if (!rest_inquire(call, rest_param_list(call, "node_id"), &inquiry, &answers, err) ||
        !node_resolve(call->node, (StrList){0}, everything, call->arena, &indices, err))
        return false;
    VEC_FOR_EACH(answer, &answers)
        if (!answer->failure)
            vec_push(call->arena, &sound, *answer);
    Health health = health_of_cluster(call->node, indices, call->arena);
    json_begin_object(out);
    rest_put_node_counts(call, answers);
    json_put_string(out, "cluster_uuid", cluster_uuid(call->node->cluster));
    json_put_int(out, "timestamp", clock_epoch_millis());
    json_put_text(out, "status", health_status_name(health.status));
    if (!put_indices(call, sound, indices, &health, err))
        return false;
    put_nodes(call, sound);
    json_end_object(out);
    return true;
}

ROUTE_LIST(cluster_stats_routes,
           {HTTP_GET, "/_cluster/stats", get_cluster_stats, BODY_NONE, "timeout", NEED_MONITOR},
           {HTTP_GET, "/_cluster/stats/nodes/{node_id}", get_cluster_stats, BODY_NONE, "timeout",
            NEED_MONITOR});
