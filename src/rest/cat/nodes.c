/* The tables with rows for each node. One that does not answer has empty cells, or no rows. */
#include "rest/cluster/nodes.h"
#include "cluster/names.h"
#include "node/health.h"
#include "node/node.h"
#include "node/version.h"
#include "rest/cat/figures.h"

enum { SHORT_ID_LEN = 4 };

#define ROLES STR("dm")

static bool ask(RestCall *call, const char *info, const char *stats, NodeAnswers *answers,
                Error *err)
{
    Inquiry inquiry = {.info = node_section_bits(node_info_sections, info),
                       .stats = node_section_bits(node_stats_sections, stats),
                       .figures.sections = UINT32_MAX};
    return rest_inquire(call, rest_param_list(call, "node_id"), &inquiry, answers, err);
}

static void add_figure(CatTable *table, const Json *sections, const char *path)
{
    cat_json(table, answer_find(sections, path));
}

/* Three cells: a part, its share, and the whole. */
static void add_share(CatTable *table, int64_t part, int64_t whole, int decimals)
{
    if (whole <= 0) {
        for (int i = 0; i < 3; i++)
            cat_nothing(table);
        return;
    }
    cat_number(table, part);
    cat_decimal(table, 100.0 * (double)part / (double)whole, decimals, "");
    cat_number(table, whole);
}

static void add_share_of(CatTable *table, const Json *section, const char *part, const char *whole)
{
    add_share(table, answer_int(section, part), answer_int(section, whole), 0);
}

static int64_t disk_used(const Json *space)
{
    return answer_int(space, "total_in_bytes") - answer_int(space, "available_in_bytes");
}

static void add_port(CatTable *table, const Member *member)
{
    Str address = member_address(member);
    cat_text(table, str_skip(address, address.len ? str_find_last(address, ':') + 1 : 0));
}

static Str short_id(const Member *member)
{
    return str_slice(member->id, 0, MIN(member->id.len, (size_t)SHORT_ID_LEN));
}

static const CatColumn node_columns[] = {
    {"id", "nodeId", CAT_TEXT, true, "node id"},
    {"pid", "p", CAT_NUMBER, true, "process id"},
    {"ip", "i", CAT_TEXT, false, "address"},
    {"port", "po", CAT_TEXT, true, "port for other nodes"},
    {"http_address", "http", CAT_TEXT, true, "address for clients"},
    {"version", "v", CAT_TEXT, true, "version of the API"},
    {"disk.used", "du,diskUsed", CAT_BYTES, true, "used disk space"},
    {"disk.used_percent", "dup,diskUsedPercent", CAT_NUMBER, true, "used share of the disk"},
    {"disk.total", "dt,diskTotal", CAT_BYTES, true, "size of the disk"},
    {"disk.avail", "d,da,disk,diskAvail", CAT_BYTES, true, "available disk space"},
    {"heap.current", "hc,heapCurrent", CAT_BYTES, true, "memory charged to the parent breaker"},
    {"heap.percent", "hp,heapPercent", CAT_NUMBER, false, "used share of the parent breaker"},
    {"heap.max", "hm,heapMax", CAT_BYTES, true, "limit of the parent breaker"},
    {"ram.current", "rc,ramCurrent", CAT_BYTES, true, "the machine's used memory"},
    {"ram.percent", "rp,ramPercent", CAT_NUMBER, false, "used share of the machine's memory"},
    {"ram.max", "rm,ramMax", CAT_BYTES, true, "the machine's memory"},
    {"file_desc.current", "fdc,fileDescriptorCurrent", CAT_NUMBER, true, "open descriptors"},
    {"file_desc.percent", "fdp,fileDescriptorPercent", CAT_NUMBER, true,
     "used share of the descriptors"},
    {"file_desc.max", "fdm,fileDescriptorMax", CAT_NUMBER, true, "limit on descriptors"},
    {"cpu", "", CAT_NUMBER, false, "the machine's recent CPU use, in percent"},
    {"load_1m", "l", CAT_NUMBER, false, "load average over 1 minute"},
    {"load_5m", "", CAT_NUMBER, false, "load average over 5 minutes"},
    {"load_15m", "", CAT_NUMBER, false, "load average over 15 minutes"},
    {"available_processors", "ap", CAT_NUMBER, true, "the machine's processors"},
    {"uptime", "u", CAT_MILLIS, true, "time since the node started"},
    {"shard_stats.total_count", "sstc,shards", CAT_NUMBER, true, "copies on the node"},
    {"node.role", "r,role,nodeRole", CAT_TEXT, false, "d: holds data, m: may lead"},
    {"master", "m", CAT_TEXT, false, "* for the leader"},
    {"name", "n", CAT_TEXT, false, "node name"},
};

static void add_node_row(CatTable *table, const NodeAnswer *answer, bool full_id,
                         Str leader_session)
{
    const Member *member = answer->member;
    const Json *stats = answer->stats, *space = answer_find(stats, "fs.total");
    cat_text(table, full_id ? member->id : short_id(member));
    add_figure(table, answer->info, "process.id");
    cat_text(table, member_host(member));
    add_port(table, member);
    add_figure(table, answer->info, "http.publish_address");
    cat_text(table, STR(API_VERSION));
    add_share(table, disk_used(space), answer_int(space, "total_in_bytes"), 2);
    add_figure(table, space, "available_in_bytes");
    add_share_of(table, answer_find(stats, "breakers.parent"), "estimated_size_in_bytes",
                 "limit_size_in_bytes");
    add_share_of(table, answer_find(stats, "os.mem"), "used_in_bytes", "total_in_bytes");
    add_share_of(table, answer_find(stats, "process"), "open_file_descriptors",
                 "max_file_descriptors");
    add_figure(table, stats, "os.cpu.percent");
    add_figure(table, stats, "os.cpu.load_average.1m");
    add_figure(table, stats, "os.cpu.load_average.5m");
    add_figure(table, stats, "os.cpu.load_average.15m");
    add_figure(table, answer->info, "os.available_processors");
    add_figure(table, stats, "process.uptime_in_millis");
    add_figure(table, stats, "allocations.shards");
    cat_text(table, ROLES);
    cat_text(table, str_equals(member->session, leader_session) ? STR("*") : STR("-"));
    cat_text(table, member->name);
    cat_figures_of_node(table, answer_find(stats, "indices"));
}

static bool cat_nodes(RestCall *call, Error *err)
{
    CatTable table = cat_table_with_figures(call, node_columns, COUNT_OF(node_columns));
    NodeAnswers answers;
    bool full_id = false;
    if (!rest_param_bool(call, "full_id", &full_id, err) ||
        !ask(call, "os process http", "indices os process fs breaker allocations", &answers, err))
        return false;
    const Members *members = cluster_state(call->node->cluster, call->arena)->members;
    VEC_FOR_EACH(answer, &answers)
        add_node_row(&table, answer, full_id, members->leader_session);
    return cat_reply(&table, err);
}

static bool cat_node_attributes(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"node", "name", CAT_TEXT, false, "node name"},
        {"id", "nodeId", CAT_TEXT, true, "node id"},
        {"pid", "p", CAT_NUMBER, true, "process id"},
        {"host", "h", CAT_TEXT, false, "host"},
        {"ip", "i", CAT_TEXT, false, "address"},
        {"port", "po", CAT_TEXT, true, "port for other nodes"},
        {"attr", "attr.name", CAT_TEXT, false, "name of the attribute"},
        {"value", "attr.value", CAT_TEXT, false, "its value"},
    };
    CatTable table = {.call = call, .columns = columns, .column_count = COUNT_OF(columns)};
    NodeAnswers answers;
    if (!ask(call, "process", "", &answers, err))
        return false;
    VEC_FOR_EACH(answer, &answers) {
        const Member *member = answer->member;
        VEC_FOR_EACH(attribute, &member->attributes) {
            cat_text(&table, member->name);
            cat_text(&table, short_id(member));
            add_figure(&table, answer->info, "process.id");
            cat_text(&table, member_host(member));
            cat_text(&table, member_host(member));
            add_port(&table, member);
            cat_text(&table, attribute->name);
            cat_text(&table, attribute->value);
        }
    }
    return cat_reply(&table, err);
}

static const CatColumn allocation_columns[] = {
    {"shards", "s", CAT_NUMBER, false, "copies on the node"},
    {"shards.undesired", "", CAT_NUMBER, false, "copies that are moving away"},
    {"write_load.forecast", "wlf,writeLoadForecast", CAT_NUMBER, false,
     "threads that were indexing, on average"},
    {"disk.indices.forecast", "dif,diskIndicesForecast", CAT_BYTES, false,
     "as disk.indices: no growth is forecast"},
    {"disk.indices", "di,diskIndices", CAT_BYTES, false, "size of its segments"},
    {"disk.used", "du,diskUsed", CAT_BYTES, false, "used disk space"},
    {"disk.avail", "da,diskAvail", CAT_BYTES, false, "available disk space"},
    {"disk.total", "dt,diskTotal", CAT_BYTES, false, "size of the disk"},
    {"disk.percent", "dp,diskPercent", CAT_NUMBER, false, "used share of the disk"},
    {"host", "h", CAT_TEXT, false, "host"},
    {"ip", "", CAT_TEXT, false, "address"},
    {"node", "n", CAT_TEXT, false, "node name"},
    {"node.role", "r,role,nodeRole", CAT_TEXT, false, "d: holds data, m: may lead"},
};

static void add_allocation_row(CatTable *table, const NodeAnswer *answer)
{
    static const char *const figures[] = {"shards", "undesired_shards", "forecasted_ingest_load",
                                          "forecasted_disk_usage_in_bytes",
                                          "current_disk_usage_in_bytes"};
    const Json *space = answer_find(answer->stats, "fs.total");
    int64_t total = answer_int(space, "total_in_bytes");
    for (size_t i = 0; i < COUNT_OF(figures); i++)
        add_figure(table, answer_find(answer->stats, "allocations"), figures[i]);
    const int64_t disk[] = {disk_used(space), answer_int(space, "available_in_bytes"), total,
                            total ? disk_used(space) / MAX(total / 100, 1) : 0};
    cat_numbers(table, total > 0, disk, COUNT_OF(disk));
    cat_text(table, member_host(answer->member));
    cat_text(table, member_host(answer->member));
    cat_text(table, answer->member->name);
    cat_text(table, ROLES);
}

static bool add_unassigned_row(CatTable *table, Error *err)
{
    RestCall *call = table->call;
    IndicesOptions everything = INDICES_OPTIONS_METADATA(0);
    everything.expand_hidden = true;
    IndexList indices;
    if (!node_resolve(call->node, (StrList){0}, everything, call->arena, &indices, err))
        return false;
    int64_t unassigned = health_of_cluster(call->node, indices, call->arena).unassigned;
    if (unassigned == 0)
        return true;
    cat_number(table, unassigned);
    for (size_t i = 1; i < table->column_count; i++)
        cat_text_if(table, strcmp(table->columns[i].name, "node") == 0, STR("UNASSIGNED"));
    return true;
}

static bool cat_allocation(RestCall *call, Error *err)
{
    CatTable table = {
        .call = call, .columns = allocation_columns, .column_count = COUNT_OF(allocation_columns)};
    NodeAnswers answers;
    if (!ask(call, "", "fs allocations", &answers, err))
        return false;
    VEC_FOR_EACH(answer, &answers)
        add_allocation_row(&table, answer);
    return add_unassigned_row(&table, err) && cat_reply(&table, err);
}

/* A table with a row for each member of one section. Its first columns are the node's id and name,
 * and the member's name. */
typedef struct Listing {
    const char *metric, *section, *patterns;
    const CatColumn *columns;
    size_t column_count;
    const char *const *paths; /* For the other columns. */
} Listing;

static bool reply_listing(RestCall *call, const Listing *listing, Error *err)
{
    enum { NAMING_COLUMNS = 3 };
    CatTable table = {
        .call = call, .columns = listing->columns, .column_count = listing->column_count};
    StrList patterns = rest_param_list(call, listing->patterns);
    NodeAnswers answers;
    if (!ask(call, "", listing->metric, &answers, err))
        return false;
    VEC_FOR_EACH(answer, &answers) {
        const Json *section = answer_find(answer->stats, listing->section);
        if (!section)
            continue;
        JSON_FOR_EACH(item, section) {
            if (!names_select(patterns, item->key))
                continue;
            cat_text(&table, answer->member->id);
            cat_text(&table, answer->member->name);
            cat_text(&table, item->key);
            for (size_t i = NAMING_COLUMNS; i < listing->column_count; i++)
                add_figure(&table, item, listing->paths[i - NAMING_COLUMNS]);
        }
    }
    return cat_reply(&table, err);
}

static bool cat_thread_pool(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"node_id", "id", CAT_TEXT, true, "node id"},
        {"node_name", "nn", CAT_TEXT, false, "node name"},
        {"name", "n", CAT_TEXT, false, "cpu: the slots that all requests compute in"},
        {"active", "a", CAT_NUMBER, false, "slots in use"},
        {"queue", "q", CAT_NUMBER, false, "threads that wait for one"},
        {"rejected", "r", CAT_NUMBER, false, "requests that found the queue full"},
        {"size", "sz", CAT_NUMBER, true, "slots"},
    };
    static const char *const paths[] = {"active", "queue", "rejected", "threads"};
    return reply_listing(call,
                         &(Listing){"thread_pool", "thread_pool", "thread_pool_patterns", columns,
                                    COUNT_OF(columns), paths},
                         err);
}

static bool cat_breakers(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"node_id", "id", CAT_TEXT, false, "node id"},
        {"node_name", "nn", CAT_TEXT, true, "node name"},
        {"breaker", "br", CAT_TEXT, false, "name of the breaker"},
        {"limit", "l", CAT_BYTES, false, "its limit"},
        {"limit_bytes", "lb", CAT_NUMBER, true, "the same in bytes"},
        {"estimated", "e", CAT_BYTES, false, "memory charged to it"},
        {"estimated_bytes", "eb", CAT_NUMBER, true, "the same in bytes"},
        {"tripped", "t", CAT_NUMBER, false, "times that it has refused"},
        {"overhead", "o", CAT_NUMBER, true, "factor on each charge"},
    };
    static const char *const paths[] = {"limit_size_in_bytes",
                                        "limit_size_in_bytes",
                                        "estimated_size_in_bytes",
                                        "estimated_size_in_bytes",
                                        "tripped",
                                        "overhead"};
    return reply_listing(call,
                         &(Listing){"breaker", "breakers", "circuit_breaker_patterns", columns,
                                    COUNT_OF(columns), paths},
                         err);
}

/* Trawl loads none. */
static bool cat_plugins(RestCall *call, Error *err)
{
    static const CatColumn columns[] = {
        {"id", "", CAT_TEXT, true, "node id"},
        {"name", "n", CAT_TEXT, false, "node name"},
        {"component", "c", CAT_TEXT, false, "plugin"},
        {"version", "v", CAT_TEXT, false, "its version"},
        {"description", "d", CAT_TEXT, true, "what it does"},
    };
    return cat_reply(
        &(CatTable){.call = call, .columns = columns, .column_count = COUNT_OF(columns)}, err);
}

ROUTE_LIST(cat_node_routes,
           {HTTP_GET, "/_cat/nodes", cat_nodes, BODY_NONE,
            CAT_PARAMS " full_id include_unloaded_segments", NEED_MONITOR},
           {HTTP_GET, "/_cat/nodeattrs", cat_node_attributes, BODY_NONE, CAT_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cat/allocation", cat_allocation, BODY_NONE, CAT_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cat/allocation/{node_id}", cat_allocation, BODY_NONE, CAT_PARAMS,
            NEED_MONITOR},
           {HTTP_GET, "/_cat/thread_pool", cat_thread_pool, BODY_NONE, CAT_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cat/thread_pool/{thread_pool_patterns}", cat_thread_pool, BODY_NONE,
            CAT_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cat/circuit_breaker", cat_breakers, BODY_NONE, CAT_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cat/circuit_breaker/{circuit_breaker_patterns}", cat_breakers, BODY_NONE,
            CAT_PARAMS, NEED_MONITOR},
           {HTTP_GET, "/_cat/plugins", cat_plugins, BODY_NONE, CAT_PARAMS, NEED_MONITOR});
