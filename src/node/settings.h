/* The settings of a node, from its configuration file and command line. Those that may
 * change while it runs are read through node/live_settings.h. */
#pragma once
#include "base/settings.h"

extern const Setting setting_path_data, setting_network_host, setting_http_port,
    setting_transport_port, setting_cluster_name, setting_node_name, setting_processors,
    setting_max_content_length, setting_http_compression, setting_http_stall_timeout,
    setting_max_buckets, setting_max_scrolls, setting_max_keep_alive, setting_default_keep_alive,
    setting_fetch_chunk_size, setting_fetch_max_chunks, setting_allow_expensive_queries,
    setting_auto_create_index, setting_destructive_requires_name, setting_stream_poll_interval,
    setting_ilm_poll_interval, setting_default_retention, setting_max_retention,
    setting_default_rollover, setting_max_shards, setting_recovery_rate, setting_connector_paths,
    setting_connector_jobs, setting_connector_retries, setting_connector_retry_delay;

SettingTable node_setting_table(void);
