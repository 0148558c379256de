/* The sections of `_nodes`: what stays the same while a node runs. */
#include "agg/agg.h"
#include "base/cpu.h"
#include "base/cpu_load.h"
#include "http/url.h"
#include "ingest/processor.h"
#include "node/monitor/front.h"
#include "node/monitor/inquiry.h"
#include "node/node.h"
#include "json/settings.h"
#include <sys/utsname.h>
#include <unistd.h>

/* A node drops its secrets from these once it has used them. */
static bool write_settings(SelfReport *self, Error *err UNUSED)
{
    json_key(&self->out, "settings");
    json_settings(&self->out, &self->node->settings, self->inquiry->flat_settings);
    return true;
}

static bool write_os(SelfReport *self, Error *err)
{
    JsonWriter *out = &self->out;
    struct utsname system;
    if (uname(&system) != 0)
        return error_from_errno(err, "cannot name the operating system");
    json_put_object(out, "os");
    json_put_text(out, "name", system.sysname);
    json_put_text(out, "arch", system.machine);
    json_put_text(out, "version", system.release);
    json_put_int(out, "available_processors", sysconf(_SC_NPROCESSORS_ONLN));
    json_put_int(out, "allocated_processors", cpu_slot_count());
    json_end_object(out);
    return true;
}

static bool write_process(SelfReport *self, Error *err UNUSED)
{
    json_put_object(&self->out, "process");
    json_put_int(&self->out, "id", getpid());
    json_put_bool(&self->out, "mlockall", false);
    json_end_object(&self->out);
    return true;
}

static bool write_thread_pool(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    json_put_object(out, "thread_pool");
    json_put_object(out, "cpu");
    json_put_text(out, "type", "fixed");
    json_put_int(out, "size", cpu_slot_count());
    json_put_int(out, "queue_size", cpu_load().queue_size);
    json_end_object(out);
    json_end_object(out);
    return true;
}

static bool write_transport(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    Str address = transport_address(self->node->transport);
    json_put_object(out, "transport");
    if (address.len)
        json_put_string(out, "publish_address", address);
    json_put_object(out, "profiles");
    json_end_object(out);
    json_end_object(out);
    return true;
}

static bool write_http(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    Str address = url_authority(front_url(self->arena));
    if (address.len == 0)
        return true;
    json_put_object(out, "http");
    json_put_array(out, "bound_address");
    json_string(out, address);
    json_end_array(out);
    json_put_string(out, "publish_address", address);
    json_put_int(out, "max_content_length_in_bytes",
                 setting_int(&setting_max_content_length, &self->node->settings));
    json_end_object(out);
    return true;
}

static bool write_plugins(SelfReport *self, Error *err UNUSED)
{
    json_put_array(&self->out, "plugins");
    json_end_array(&self->out);
    json_put_array(&self->out, "modules");
    json_end_array(&self->out);
    return true;
}

static bool write_ingest(SelfReport *self, Error *err UNUSED)
{
    JsonWriter *out = &self->out;
    size_t count;
    const ProcessorType *const *types = processor_types(&count);
    json_put_object(out, "ingest");
    json_put_array(out, "processors");
    for (size_t i = 0; i < count; i++) {
        json_begin_object(out);
        json_put_text(out, "type", types[i]->name);
        json_end_object(out);
    }
    json_end_array(out);
    json_end_object(out);
    return true;
}

static bool write_aggregations(SelfReport *self, Error *err UNUSED)
{
    size_t count;
    const AggType *const *types = agg_types(&count);
    json_put_object(&self->out, "aggregations");
    for (size_t i = 0; i < count; i++) {
        json_put_object(&self->out, types[i]->name);
        json_end_object(&self->out);
    }
    json_end_object(&self->out);
    return true;
}

static bool write_indices(SelfReport *self, Error *err UNUSED)
{
    Settings settings = node_settings_now(self->node, self->arena);
    json_put_int(&self->out, "total_indexing_buffer",
                 (int64_t)limits_write_buffer_bytes(&settings));
    return true;
}

const NodeSection node_info_sections[] = {
    {"indices", write_indices},
    {"settings", write_settings},
    {"os", write_os},
    {"process", write_process},
    {"thread_pool", write_thread_pool},
    {"transport", write_transport},
    {"http", write_http},
    {"plugins", write_plugins},
    {"ingest", write_ingest},
    {"aggregations", write_aggregations},
    {0},
};
