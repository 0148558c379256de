/* The settings that steer allocation: the cluster's, and those of an index. */
#pragma once
#include "base/settings.h"

extern const Setting setting_allocation_enable, setting_rebalance_enable,
    setting_allocation_include, setting_allocation_exclude, setting_allocation_require,
    setting_awareness_attributes, setting_awareness_forced, setting_copies_per_node,
    setting_disk_threshold, setting_low_watermark, setting_high_watermark, setting_flood_stage,
    setting_low_headroom, setting_high_headroom, setting_flood_headroom,
    setting_concurrent_recoveries, setting_incoming_recoveries, setting_outgoing_recoveries,
    setting_concurrent_rebalance;

extern const Setting setting_index_allocation_enable, setting_index_rebalance_enable,
    setting_index_include, setting_index_exclude, setting_index_require,
    setting_index_copies_per_node, setting_node_left_delay;

#define CLUSTER_ALLOCATION "cluster.routing.allocation."
#define INDEX_ALLOCATION "index.routing.allocation."

/* What their definitions cannot check, in settings of either kind. */
bool allocation_check_settings(const Settings *settings, Error *err);

/* The space that must stay free: a share of the disk, but no more than `bytes`. */
typedef struct Watermark {
    double share;
    int64_t bytes;
} Watermark;

/* Of checked settings. */
Watermark watermark_of(const Setting *setting, const Settings *settings);
int64_t watermark_free_bytes(Watermark watermark, int64_t total_bytes);
