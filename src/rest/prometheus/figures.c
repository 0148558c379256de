#include "rest/prometheus/figures.h"
#include "rest/cluster/nodes.h"

/* Users name indices and pipelines, so those series have a limit. */
enum { NAMED_SERIES_MAX = 1000 };

/* A name that ends in `_total` is a counter's. */
typedef struct Metric {
    const char *name, *path, *help;
} Metric;

/* Within the section `indices`, or that of one index. */
static const Metric copy_metrics[] = {
    {"documents", "docs.count", "Searchable documents, in primaries and replicas."},
    {"deleted_documents", "docs.deleted", "Deleted documents that await a merge."},
    {"store_bytes", "store.size_in_bytes", "Size of the segments."},
    {"segments", "segments.count", "Segments."},
    {"write_buffer_bytes", "segments.index_writer_memory_in_bytes", "Memory of write buffers."},
    {"translog_bytes", "translog.size_in_bytes", "Size of the logs of writes."},
    {"writes_total", "indexing.index_total", "Documents written."},
    {"write_failures_total", "indexing.index_failed", "Documents that failed to be written."},
    {"write_seconds_total", "indexing.index_time_in_millis", "Time spent writing."},
    {"deletes_total", "indexing.delete_total", "Documents deleted."},
    {"gets_total", "get.total", "Reads by id."},
    {"queries_total", "search.query_total", "Searches of one shard."},
    {"query_seconds_total", "search.query_time_in_millis", "Time spent searching shards."},
    {"search_contexts", "search.open_contexts", "Views held by scrolls and points in time."},
    {"running_merges", "merges.current", "Merges under way."},
    {"merges_total", "merges.total", "Merges done."},
    {"merged_bytes_total", "merges.total_size_in_bytes", "Size of what was merged."},
    {"merge_seconds_total", "merges.total_time_in_millis", "Time spent merging."},
    {"refreshes_total", "refresh.total", "Refreshes."},
    {"refresh_seconds_total", "refresh.total_time_in_millis", "Time spent refreshing."},
    {"flushes_total", "flush.total", "Flushes."},
    {"flush_seconds_total", "flush.total_time_in_millis", "Time spent flushing."},
    {"recovering_copies", "recovery.current_as_target", "Copies that are recovering here."},
    {0},
};

static const Metric node_metrics[] = {
    {"copies", "allocations.shards", "Copies of shards on this node."},
    {"os_load1", "os.cpu.load_average.1m", "Load average over a minute."},
    {"os_memory_bytes", "os.mem.total_in_bytes", "Memory of the machine."},
    {"os_memory_free_bytes", "os.mem.free_in_bytes", "Free memory, with the page cache."},
    {"process_cpu_seconds_total", "process.cpu.total_in_millis", "CPU time."},
    {"process_resident_bytes", "process.mem.resident_in_bytes", "Resident memory."},
    {"process_anonymous_bytes", "process.mem.anonymous_in_bytes", "The same, without files."},
    {"process_uptime_seconds", "process.uptime_in_millis", "Time since the node started."},
    {"process_threads", "process.threads", "Threads."},
    {"process_open_descriptors", "process.open_file_descriptors", "Open file descriptors."},
    {"process_max_descriptors", "process.max_file_descriptors", "Limit on file descriptors."},
    {"cpu_slots", "thread_pool.cpu.threads", "Requests that may compute at once."},
    {"cpu_slots_busy", "thread_pool.cpu.active", "CPU slots in use."},
    {"cpu_queue_length", "thread_pool.cpu.queue", "Threads that wait for a CPU slot."},
    {"cpu_rejections_total", "thread_pool.cpu.rejected", "Requests that found the queue full."},
    {"disk_bytes", "fs.total.total_in_bytes", "Size of the data folder's disk."},
    {"disk_available_bytes", "fs.total.available_in_bytes", "Space left on it."},
    {"http_connections", "http.current_open", "Open connections of clients."},
    {"http_connections_opened_total", "http.total_opened", "Connections that clients opened."},
    {"http_running_requests", "http.current_active", "Requests under way."},
    {"transport_received_bytes_total", "transport.rx_size_in_bytes", "Bytes from other nodes."},
    {"transport_sent_bytes_total", "transport.tx_size_in_bytes", "Bytes to other nodes."},
    {"transport_failures_total", "transport.failed_calls", "Failed calls to other nodes."},
    {"indexing_pressure_bytes", "indexing_pressure.memory.current.all_in_bytes",
     "Size of the writes under way."},
    {"indexing_pressure_limit_bytes", "indexing_pressure.memory.limit_in_bytes", "Its limit."},
    {"indexing_pressure_rejections_total", "indexing_pressure.memory.total.coordinating_rejections",
     "Clients' writes that were refused for that limit."},
    {"metadata_revision", "discovery.revision", "Revision of the metadata that this node has."},
    {"metadata_store_reachable", "discovery.store_reachable", "1 unless etcd is out of reach."},
    {"metadata_lease_held", "discovery.holds_lease", "1 while this node holds its lease."},
    {0},
};

static const Metric disk_metrics[] = {
    {"disk_low_watermark_bytes", "low_watermark_free_space_in_bytes",
     "Space left at which the node takes no more replicas."},
    {"disk_high_watermark_bytes", "high_watermark_free_space_in_bytes",
     "Space left at which copies move away."},
    {"disk_flood_stage_bytes", "flood_stage_free_space_in_bytes",
     "Space left at which writes are refused."},
    {0},
};

static const Metric breaker_metrics[] = {
    {"breaker_limit_bytes", "limit_size_in_bytes", "Limit of a memory breaker."},
    {"breaker_used_bytes", "estimated_size_in_bytes", "Memory charged to it."},
    {"breaker_trips_total", "tripped", "Times that it has refused."},
    {0},
};

static const Metric pipeline_metrics[] = {
    {"pipeline_documents_total", "count", "Documents that went through an ingest pipeline."},
    {"pipeline_failures_total", "failed", "Documents that failed in it."},
    {"pipeline_seconds_total", "time_in_millis", "Time spent in it."},
    {0},
};

static void begin_family(Exposition *page, const char *name, const Metric *metric)
{
    bool counts = str_ends_with(str_from(name), STR("_total"));
    exposition_begin(page, name, counts ? "counter" : "gauge", metric->help);
}

static void add_sample(Exposition *page, const Metric *metric, const Json *section,
                       const Label *labels)
{
    const Json *figure = answer_find(section, metric->path);
    if (!figure)
        return;
    double value = figure->type == JSON_BOOL  ? figure->boolean
                   : figure->type == JSON_INT ? (double)figure->integer
                                              : figure->real;
    bool is_millis = str_ends_with(str_from(metric->path), STR("_in_millis"));
    exposition_add(page, "", labels, is_millis ? value / 1000 : value);
}

static void expose_section(Exposition *page, const Metric *metrics, const Json *section)
{
    for (const Metric *metric = metrics; metric->name; metric++) {
        begin_family(page, metric->name, metric);
        add_sample(page, metric, section, NULL);
    }
}

/* A series for each member of `group`. Returns how many members are left out. */
static size_t expose_each(Exposition *page, const char *prefix, const Metric *metrics,
                          const Json *group, const char *label, Arena *arena)
{
    if (!group)
        return 0;
    VEC(const Json *) shown = {0};
    JSON_FOR_EACH(member, group)
        if (shown.len < NAMED_SERIES_MAX)
            vec_push(arena, &shown, member);
    for (const Metric *metric = metrics; metric->name; metric++) {
        begin_family(page, arena_format(arena, "%s%s", prefix, metric->name).ptr, metric);
        VEC_FOR_EACH(member, &shown)
            add_sample(page, metric, *member, (Label[]){{label, (*member)->key}, {0}});
    }
    return group->len - shown.len;
}

/* `tally` is a member of `http.requests`. `more` is a third label, or zeroed. */
static void add_of_route(Exposition *page, const char *suffix, const Json *tally, Label more,
                         double value)
{
    Str route = tally->key, method = STR_NONE;
    str_split_next(&route, ' ', &method);
    exposition_add(page, suffix, (Label[]){{"method", method}, {"route", route}, more, {0}}, value);
}

static void expose_requests(Exposition *page, const Json *requests)
{
    exposition_begin(page, "http_requests_total", "counter", "Requests answered.");
    JSON_FOR_EACH(tally, requests)
        JSON_FOR_EACH(status, json_get(tally, "statuses"))
            add_of_route(page, "", tally, (Label){"status", status->key}, (double)status->integer);
    exposition_begin(page, "http_request_duration_seconds", "histogram",
                     "Time from the end of a request to the end of its reply.");
    JSON_FOR_EACH(tally, requests) {
        double count = (double)answer_int(tally, "count");
        JSON_FOR_EACH(bound, json_get(tally, "within_seconds"))
            add_of_route(page, "_bucket", tally, (Label){"le", bound->key}, (double)bound->integer);
        add_of_route(page, "_bucket", tally, (Label){"le", STR("+Inf")}, count);
        add_of_route(page, "_sum", tally, (Label){0},
                     (double)answer_int(tally, "time_in_nanos") / 1e9);
        add_of_route(page, "_count", tally, (Label){0}, count);
    }
}

void expose_node_figures(Exposition *page, const Json *stats, Arena *arena)
{
    expose_section(page, node_metrics, stats);
    JSON_FOR_EACH(disk, answer_find(stats, "fs.data"))
        expose_section(page, disk_metrics, disk);
    expose_section(page, copy_metrics, answer_find(stats, "indices"));
    expose_requests(page, answer_find(stats, "http.requests"));
    expose_each(page, "", breaker_metrics, answer_find(stats, "breakers"), "breaker", arena);
    size_t pipelines = expose_each(page, "", pipeline_metrics,
                                   answer_find(stats, "ingest.pipelines"), "pipeline", arena);
    size_t indices = expose_each(page, "index_", copy_metrics,
                                 answer_find(stats, "indices.indices"), "index", arena);
    exposition_begin(page, "metrics_omitted", "gauge",
                     "Pipelines and indices that have no series, as there are too many.");
    exposition_add(page, "", NULL, (double)(pipelines + indices));
}
