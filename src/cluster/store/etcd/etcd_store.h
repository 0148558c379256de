/* The store of a cluster: keys in etcd, under a prefix for the cluster's name, and a mirror of them
 * on each node's disk. contents.h describes the keys. */
#pragma once
#include "cluster/store/store.h"

extern const Setting setting_etcd_endpoints, setting_etcd_username, setting_etcd_password,
    setting_etcd_password_file, setting_etcd_authorities, setting_etcd_certificate,
    setting_etcd_key, setting_etcd_startup_timeout, setting_cluster_lease, setting_disk_timeout;

/* Waits for etcd for a while. `mirror_folder` is where a single node keeps its file store, whose
 * keys become those of a cluster that does not exist yet. Refuses if the folder and etcd do not
 * belong together. */
Store *etcd_store_open(const Settings *settings, Str cluster_name, const char *mirror_folder,
                       Error *err);
