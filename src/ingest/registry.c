#include "ingest/processor.h"

extern const ProcessorType append_processor, bytes_processor, community_id_processor,
    convert_processor, csv_processor, date_processor, date_index_name_processor, dissect_processor,
    dot_expander_processor, drop_processor, fail_processor, fingerprint_processor,
    foreach_processor, grok_processor, gsub_processor, html_strip_processor, join_processor,
    json_processor, kv_processor, lowercase_processor, network_direction_processor,
    pipeline_processor, remove_processor, rename_processor, reroute_processor, script_processor,
    set_processor, sort_processor, split_processor, terminate_processor, trim_processor,
    uppercase_processor, uri_parts_processor, urldecode_processor, user_agent_processor;

static const ProcessorType *const types[] = {
    &append_processor,
    &bytes_processor,
    &community_id_processor,
    &convert_processor,
    &csv_processor,
    &date_processor,
    &date_index_name_processor,
    &dissect_processor,
    &dot_expander_processor,
    &drop_processor,
    &fail_processor,
    &fingerprint_processor,
    &foreach_processor,
    &grok_processor,
    &gsub_processor,
    &html_strip_processor,
    &join_processor,
    &json_processor,
    &kv_processor,
    &lowercase_processor,
    &network_direction_processor,
    &pipeline_processor,
    &remove_processor,
    &rename_processor,
    &reroute_processor,
    &script_processor,
    &set_processor,
    &sort_processor,
    &split_processor,
    &terminate_processor,
    &trim_processor,
    &uppercase_processor,
    &uri_parts_processor,
    &urldecode_processor,
    &user_agent_processor,
};

const ProcessorType *processor_type_find(Str name)
{
    for (size_t i = 0; i < COUNT_OF(types); i++)
        if (str_is(name, types[i]->name))
            return types[i];
    return NULL;
}

const ProcessorType *const *processor_types(size_t *count)
{
    *count = COUNT_OF(types);
    return types;
}
