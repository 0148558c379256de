/* The sections of `_nodes/stats`. */
#include "node/ingest/stats.h"
#include "base/clock.h"
#include "base/cpu_load.h"
#include "base/machine.h"
#include "base/memory.h"
#include "base/units.h"
#include "cluster/allocation/settings.h"
#include "node/monitor/front.h"
#include "node/monitor/inquiry.h"
#include "node/monitor/traffic.h"
#include "node/steward.h"

static void put_shards(SelfReport *self, const IndexSurvey *index)
{
    JsonWriter *out = &self->out;
    json_begin_array(out);
    VEC_FOR_EACH(report, &index->copies) {
        if (!report_is_sound(report))
            continue;
        json_begin_object(out);
        json_key_str(out, arena_format(self->arena, "%d", report->number));
        figures_write_copy(out, report, self->survey.state->members, self->inquiry->figures,
                           self->arena);
        json_end_object(out);
    }
    json_end_array(out);
}

static void put_sum(SelfReport *self, CopyReports copies)
{
    FigureSum sum = figure_sum_of(copies, false, self->arena);
    figures_write(&self->out, &sum, self->inquiry->figures);
}

static void put_each_index(SelfReport *self, bool by_shard)
{
    JsonWriter *out = &self->out;
    json_put_object(out, by_shard ? "shards" : "indices");
    VEC_FOR_EACH(index, self_survey(self)) {
        if (index->copies.len == 0)
            continue;
        json_key_str(out, index->meta->name);
        if (by_shard) {
            put_shards(self, index);
            continue;
        }
        json_begin_object(out);
        put_sum(self, index->copies);
        json_end_object(out);
    }
    json_end_object(out);
}

static bool write_indices(SelfReport *self, Error *err UNUSED)
{
    json_put_object(&self->out, "indices");
    put_sum(self, self_survey(self)->copies);
    if (self->inquiry->level != FIGURES_OF_NODE)
        put_each_index(self, self->inquiry->level == FIGURES_OF_SHARDS);
    json_end_object(&self->out);
    return true;
}

static void put_memory(JsonWriter *out, int64_t total, int64_t free)
{
    json_put_int(out, "total_in_bytes", total);
    json_put_int(out, "free_in_bytes", free);
    json_put_int(out, "used_in_bytes", total - free);
}

static bool write_os(SelfReport *self, Error *err UNUSED)
{
    static const char *const spans[] = {"1m", "5m", "15m"};
    JsonWriter *out = &self->out;
    double loads[COUNT_OF(spans)];
    int known = getloadavg(loads, COUNT_OF(spans));
    MachineMemory memory = machine_memory();
    json_put_object(out, "os");
    json_put_int(out, "timestamp", clock_epoch_millis());
    json_put_object(out, "cpu");
    json_put_int(out, "percent", machine_cpu_use().machine_percent);
    json_put_object(out, "load_average");
    for (size_t i = 0; i < COUNT_OF(spans) && (int)i < known; i++)
        json_put_double(out, spans[i], loads[i]);
    json_end_object(out);
    json_end_object(out);
    if (memory.total > 0 && memory.free >= 0) {
        json_put_object(out, "mem");
        put_memory(out, memory.total, memory.free);
        json_put_int(out, "adjusted_total_in_bytes", (int64_t)memory_available());
        json_put_int(out, "free_percent", memory.free * 100 / memory.total);
        json_put_int(out, "used_percent", 100 - memory.free * 100 / memory.total);
        json_end_object(out);
        json_put_object(out, "swap");
        put_memory(out, memory.swap_total, memory.swap_free);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool write_process(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    ProcessUse use = machine_process_use();
    CpuUse cpu = machine_cpu_use();
    json_put_object(out, "process");
    json_put_int(out, "timestamp", clock_epoch_millis());
    json_put_int(out, "open_file_descriptors", use.open_descriptors);
    json_put_int(out, "max_file_descriptors", use.max_descriptors);
    json_put_int(out, "threads", use.threads);
    json_put_int(out, "uptime_in_millis", node_uptime_millis(self->node));
    json_put_object(out, "cpu");
    json_put_int(out, "percent", cpu.process_percent);
    json_put_int(out, "total_in_millis", cpu.process_millis);
    json_end_object(out);
    json_put_object(out, "mem");
    json_put_int(out, "total_virtual_in_bytes", use.virtual_bytes);
    json_put_int(out, "resident_in_bytes", use.resident_bytes);
    json_put_int(out, "anonymous_in_bytes", use.anonymous_bytes);
    json_end_object(out);
    json_end_object(out);
    return true;
}

/* The CPU slots are the one pool. */
static bool write_thread_pool(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    CpuLoad load = cpu_load();
    json_put_object(out, "thread_pool");
    json_put_object(out, "cpu");
    json_put_int(out, "threads", load.slots);
    json_put_int(out, "queue", load.waiting);
    json_put_int(out, "active", load.busy);
    json_put_int(out, "rejected", load.rejected);
    json_end_object(out);
    json_end_object(out);
    return true;
}

static void put_space(JsonWriter *out, const Volume *volume)
{
    json_put_int(out, "total_in_bytes", volume->total);
    json_put_int(out, "free_in_bytes", volume->free);
    json_put_int(out, "available_in_bytes", volume->available);
}

static void put_watermarks(SelfReport *self, int64_t total)
{
    Settings settings = node_settings_now(self->node, self->arena);
    if (!setting_bool(&setting_disk_threshold, &settings))
        return;
    json_put_int(&self->out, "low_watermark_free_space_in_bytes",
                 watermark_free_bytes(watermark_of(&setting_low_watermark, &settings), total));
    json_put_int(&self->out, "high_watermark_free_space_in_bytes",
                 watermark_free_bytes(watermark_of(&setting_high_watermark, &settings), total));
    json_put_int(&self->out, "flood_stage_free_space_in_bytes",
                 watermark_free_bytes(watermark_of(&setting_flood_stage, &settings), total));
}

static bool write_fs(SelfReport *self, Error *err)
{
    JsonWriter *out = &self->out;
    Volume volume;
    if (!machine_volume(self->node->data_path, self->arena, &volume, err))
        return false;
    json_put_object(out, "fs");
    json_put_int(out, "timestamp", clock_epoch_millis());
    json_put_object(out, "total");
    put_space(out, &volume);
    json_end_object(out);
    json_put_array(out, "data");
    json_begin_object(out);
    json_put_string(out, "path", volume.path);
    json_put_string(out, "mount", volume.mount);
    json_put_string(out, "type", volume.type);
    put_space(out, &volume);
    put_watermarks(self, volume.total);
    json_end_object(out);
    json_end_array(out);
    json_end_object(out);
    return true;
}

static bool write_transport(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    TransportStats stats = transport_stats(self->node->transport);
    json_put_object(out, "transport");
    json_put_int(out, "server_open", stats.connections_served);
    json_put_int(out, "total_outbound_connections", stats.connections_opened);
    json_put_int(out, "rx_count", stats.received_count);
    json_put_int(out, "rx_size_in_bytes", stats.received_bytes);
    json_put_int(out, "tx_count", stats.sent_count);
    json_put_int(out, "tx_size_in_bytes", stats.sent_bytes);
    json_put_int(out, "failed_calls", stats.failed_calls);
    json_end_object(out);
    return true;
}

static bool write_http(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    HttpCensus census = front_census(self->arena);
    json_put_object(out, "http");
    json_put_int(out, "current_open", census.open);
    json_put_int(out, "current_active", census.active);
    json_put_int(out, "total_opened", census.opened);
    traffic_write(out, self->arena);
    json_put_array(out, "clients");
    VEC_FOR_EACH(client, &census.clients) {
        json_begin_object(out);
        json_put_int(out, "id", client->id);
        json_put_int(out, "opened_time_millis", client->opened_millis);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

static bool write_breakers(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    const Node *node = self->node;
    const Budget *budgets[] = {&node->request_budget,  &node->body_budget,
                               &node->memory.indexing, &node->memory.unattributed,
                               &node->total_budget,    &node->memory.reserve};
    json_put_object(out, "breakers");
    for (size_t i = 0; i < COUNT_OF(budgets); i++) {
        int64_t limit = budgets[i]->limit, used = budgets[i]->used;
        json_put_object(out, budgets[i]->name);
        json_put_int(out, "limit_size_in_bytes", limit);
        json_put_text(out, "limit_size", units_format_bytes(limit).text);
        json_put_int(out, "estimated_size_in_bytes", used);
        json_put_text(out, "estimated_size", units_format_bytes(used).text);
        json_put_double(out, "overhead", 1);
        json_put_int(out, "tripped", budgets[i]->trips);
        json_end_object(out);
    }
    json_end_object(out);
    return true;
}

static bool write_indexing_pressure(SelfReport *self, Error *err UNUSED)
{
    pressure_write_stats(&self->node->memory.pressure, &self->out);
    return true;
}

static bool write_ingest(SelfReport *self, Error *err UNUSED)
{
    ingest_stats_write(cluster_state(self->node->cluster, self->arena), self->arena, &self->out);
    return true;
}

static bool write_discovery(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    StoreStatus store = cluster_store_status(self->node->cluster);
    json_put_object(out, "discovery");
    json_put_int(out, "revision", cluster_revision(self->node->cluster));
    json_put_bool(out, "store_reachable", store.reachable_millis > 0);
    json_put_bool(out, "holds_lease", node_holds_lease(self->node));
    json_put_int(out, "leases_taken", store.leases_taken);
    if (store.halt)
        json_put_text(out, "halted", store.halt->reason);
    json_end_object(out);
    return true;
}

static bool is_moving_away(const CopyReport *report)
{
    VEC_FOR_EACH(other, &report->route->copies)
        if (str_equals(other->replaces, report->copy->id))
            return true;
    return false;
}

/* Trawl expects load and size to stay as they are, so its forecasts are the present figures. */
static bool write_allocations(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    CopyReports copies = self_survey(self)->copies;
    int64_t leaving = 0, bytes = 0;
    VEC_FOR_EACH(report, &copies) {
        leaving += is_moving_away(report);
        bytes += report->failure ? 0 : report->figures.shard.store_bytes;
    }
    FigureSum primaries = figure_sum_of(copies, true, self->arena);
    json_put_object(out, "allocations");
    json_put_int(out, "shards", (int64_t)copies.len);
    json_put_int(out, "undesired_shards", leaving);
    json_put_double(out, "forecasted_ingest_load",
                    figure_sum_of(copies, false, self->arena).write_load);
    json_put_int(out, "forecasted_disk_usage_in_bytes", bytes);
    json_put_int(out, "current_disk_usage_in_bytes", bytes);
    json_put_int(out, "primary_docs", primaries.copies.shard.docs);
    json_put_int(out, "primary_deleted_docs", primaries.copies.shard.deleted_docs);
    json_end_object(out);
    return true;
}

const NodeSection node_stats_sections[] = {
    {"indices", write_indices},
    {"os", write_os},
    {"process", write_process},
    {"thread_pool", write_thread_pool},
    {"fs", write_fs},
    {"transport", write_transport},
    {"http", write_http},
    {"breaker", write_breakers},
    {"indexing_pressure", write_indexing_pressure},
    {"discovery", write_discovery},
    {"ingest", write_ingest},
    {"allocations", write_allocations},
    {0},
};
