#include "node/settings.h"
#include "cluster/allocation/settings.h"
#include "cluster/store/etcd/etcd_store.h"
#include "node/async/store.h"
#include "node/backup/settings.h"
#include "node/by_query/remote/origin.h"
#include "node/login/policy.h"
#include "node/memory/limits.h"
#include "node/monitor/log_format.h"
#include "node/remote/settings.h"
#include "node/transport/settings.h"

const Setting setting_path_data = {.name = "path.data", .fallback = "data"};
const Setting setting_network_host = {.name = "network.host", .fallback = "127.0.0.1"};
const Setting setting_http_port = {
    .name = "http.port", .type = SETTING_INT, .fallback = "9200", .max = 65535};
const Setting setting_transport_port = {
    .name = "transport.port", .type = SETTING_INT, .fallback = "9300", .max = 65535};
const Setting setting_cluster_name = {.name = "cluster.name", .fallback = "trawl"};
const Setting setting_node_name = {.name = "node.name"};
const Setting setting_processors = {
    .name = "node.processors", .type = SETTING_INT, .fallback = "0", .max = 1024};
const Setting setting_max_content_length = {.name = "http.max_content_length",
                                            .type = SETTING_BYTES,
                                            .fallback = "100mb",
                                            .min = 1,
                                            .max = INT32_MAX};
const Setting setting_http_stall_timeout = {
    .name = "http.stall_timeout", .type = SETTING_MILLIS, .fallback = "1m", .min = 100};
const Setting setting_http_compression = {
    .name = "http.compression", .type = SETTING_BOOL, .fallback = "true"};
const Setting setting_max_buckets = {.name = "search.max_buckets",
                                     .type = SETTING_INT,
                                     .fallback = "65536",
                                     .max = INT32_MAX,
                                     .flags = SETTING_DYNAMIC};
const Setting setting_max_scrolls = {.name = "search.max_open_scroll_context",
                                     .type = SETTING_INT,
                                     .fallback = "500",
                                     .flags = SETTING_DYNAMIC};
const Setting setting_max_keep_alive = {.name = "search.max_keep_alive",
                                        .type = SETTING_MILLIS,
                                        .fallback = "24h",
                                        .flags = SETTING_DYNAMIC};
const Setting setting_default_keep_alive = {.name = "search.default_keep_alive",
                                            .type = SETTING_MILLIS,
                                            .fallback = "5m",
                                            .flags = SETTING_DYNAMIC};
const Setting setting_fetch_chunk_size = {.name = "search.fetch.chunk_size",
                                          .type = SETTING_BYTES,
                                          .fallback = "256kb",
                                          .flags = SETTING_DYNAMIC,
                                          .min = 1 << 10,
                                          .max = 1 << 30};
const Setting setting_fetch_max_chunks = {.name = "search.fetch.max_in_flight_chunks",
                                          .type = SETTING_INT,
                                          .fallback = "3",
                                          .flags = SETTING_DYNAMIC,
                                          .min = 1,
                                          .max = 1024};
const Setting setting_allow_expensive_queries = {.name = "search.allow_expensive_queries",
                                                 .type = SETTING_BOOL,
                                                 .fallback = "true",
                                                 .flags = SETTING_DYNAMIC};
const Setting setting_auto_create_index = {.name = "action.auto_create_index",
                                           .type = SETTING_LIST,
                                           .fallback = "true",
                                           .flags = SETTING_DYNAMIC};
const Setting setting_destructive_requires_name = {.name = "action.destructive_requires_name",
                                                   .type = SETTING_BOOL,
                                                   .fallback = "true",
                                                   .flags = SETTING_DYNAMIC};
const Setting setting_max_shards = {.name = "cluster.max_shards_per_node",
                                    .type = SETTING_INT,
                                    .fallback = "1000",
                                    .min = 1,
                                    .flags = SETTING_DYNAMIC};
const Setting setting_stream_poll_interval = {.name = "data_streams.lifecycle.poll_interval",
                                              .type = SETTING_MILLIS,
                                              .fallback = "5m",
                                              .min = 10,
                                              .flags = SETTING_DYNAMIC};
const Setting setting_ilm_poll_interval = {.name = "indices.lifecycle.poll_interval",
                                           .type = SETTING_MILLIS,
                                           .fallback = "10m",
                                           .min = 10,
                                           .flags = SETTING_DYNAMIC};
const Setting setting_default_retention = {.name = "data_streams.lifecycle.retention.default",
                                           .type = SETTING_MILLIS,
                                           .fallback = "-1",
                                           .min = -1,
                                           .flags = SETTING_DYNAMIC};
const Setting setting_max_retention = {.name = "data_streams.lifecycle.retention.max",
                                       .type = SETTING_MILLIS,
                                       .fallback = "-1",
                                       .min = -1,
                                       .flags = SETTING_DYNAMIC};
const Setting setting_default_rollover = {
    .name = "cluster.lifecycle.default.rollover",
    .type = SETTING_LIST,
    .fallback =
        "max_age=auto,max_primary_shard_size=50gb,min_docs=1,max_primary_shard_docs=200000000",
    .flags = SETTING_DYNAMIC};

const Setting setting_connector_jobs = {.name = "connectors.max_concurrent_jobs",
                                        .type = SETTING_INT,
                                        .fallback = "4",
                                        .max = 256,
                                        .flags = SETTING_DYNAMIC};
const Setting setting_connector_retries = {.name = "connectors.retries",
                                           .type = SETTING_INT,
                                           .fallback = "4",
                                           .max = 100,
                                           .flags = SETTING_DYNAMIC};
const Setting setting_connector_retry_delay = {.name = "connectors.retry_delay",
                                               .type = SETTING_MILLIS,
                                               .fallback = "500ms",
                                               .max = 600000,
                                               .flags = SETTING_DYNAMIC};
const Setting setting_connector_paths = {.name = "connectors.allowed_paths", .type = SETTING_LIST};

const Setting setting_path_repo = {.name = "path.repo", .type = SETTING_LIST};
const Setting setting_slm_interval = {.name = "slm.minimum_interval",
                                      .type = SETTING_MILLIS,
                                      .fallback = "15m",
                                      .flags = SETTING_DYNAMIC};

const Setting setting_recovery_rate = {.name = "indices.recovery.max_bytes_per_sec",
                                       .type = SETTING_BYTES,
                                       .fallback = "200mb",
                                       .flags = SETTING_DYNAMIC};

static const Setting *const node_setting_rows[] = {
    &setting_path_data,
    &setting_network_host,
    &setting_http_port,
    &setting_transport_port,
    &setting_transport_host,
    &setting_transport_publish_host,
    &setting_transport_publish_port,
    &setting_transport_ssl_directory,
    &setting_transport_ssl_authority,
    &setting_transport_ssl_certificate,
    &setting_transport_ssl_key,
    &setting_transport_ssl_secret,
    &setting_transport_ssl_remote_secrets,
    &setting_transport_ssl_verification,
    &setting_remote_mode,
    &setting_remote_seeds,
    &setting_remote_node_connections,
    &setting_remote_proxy_address,
    &setting_remote_proxy_sockets,
    &setting_remote_skip_unavailable,
    &setting_remote_deadline,
    &setting_remote_compress,
    &setting_remote_credentials,
    &setting_remote_authorities,
    &setting_remote_verification,
    &setting_remote_default_connections,
    &setting_remote_connect_timeout,
    &setting_etcd_endpoints,
    &setting_etcd_username,
    &setting_etcd_password,
    &setting_etcd_password_file,
    &setting_etcd_authorities,
    &setting_etcd_certificate,
    &setting_etcd_key,
    &setting_etcd_startup_timeout,
    &setting_cluster_lease,
    &setting_disk_timeout,
    &setting_cluster_name,
    &setting_node_name,
    &setting_log_format,
    &setting_processors,
    &setting_max_content_length,
    &setting_http_compression,
    &setting_http_stall_timeout,
    &setting_max_connections,
    &setting_cpu_queue,
    &setting_total_breaker,
    &setting_real_memory,
    &setting_request_breaker,
    &setting_request_overhead,
    &setting_request_cap,
    &setting_body_breaker,
    &setting_body_overhead,
    &setting_indexing_pressure,
    &setting_index_buffer,
    &setting_max_index_buffer,
    &setting_max_buckets,
    &setting_max_scrolls,
    &setting_max_keep_alive,
    &setting_default_keep_alive,
    &setting_fetch_chunk_size,
    &setting_fetch_max_chunks,
    &setting_async_response_size,
    &setting_async_total_size,
    &setting_allow_expensive_queries,
    &setting_auto_create_index,
    &setting_destructive_requires_name,
    &setting_max_shards,
    &setting_stream_poll_interval,
    &setting_ilm_poll_interval,
    &setting_default_retention,
    &setting_max_retention,
    &setting_default_rollover,
    &(const Setting){.name = "cluster.metadata.*", .flags = SETTING_DYNAMIC},
    &setting_allocation_enable,
    &setting_rebalance_enable,
    &setting_allocation_include,
    &setting_allocation_exclude,
    &setting_allocation_require,
    &setting_awareness_attributes,
    &setting_awareness_forced,
    &setting_copies_per_node,
    &setting_disk_threshold,
    &setting_low_watermark,
    &setting_high_watermark,
    &setting_flood_stage,
    &setting_low_headroom,
    &setting_high_headroom,
    &setting_flood_headroom,
    &setting_concurrent_recoveries,
    &setting_incoming_recoveries,
    &setting_outgoing_recoveries,
    &setting_concurrent_rebalance,
    &setting_recovery_rate,
    &setting_path_repo,
    &setting_slm_interval,
    &setting_reindex_whitelist,
    &setting_reindex_authorities,
    &setting_connector_paths,
    &setting_connector_jobs,
    &setting_connector_retries,
    &setting_connector_retry_delay,
    &(const Setting){.name = "node.attr.*"},
    &(const Setting){.name = "discovery.type", .choices = "single-node"},
    &setting_login_enabled,
    &setting_http_tls_enabled,
    &setting_http_tls_certificate,
    &setting_http_tls_key,
    &setting_http_tls_names,
    &setting_http_publish_host,
    &setting_first_password_file,
};

SettingTable node_setting_table(void)
{
    return (SettingTable){node_setting_rows, COUNT_OF(node_setting_rows)};
}
