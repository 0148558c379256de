#include "cluster/store/etcd/etcd_store.h"

const Setting setting_etcd_endpoints = {.name = "etcd.endpoints", .type = SETTING_LIST};
const Setting setting_etcd_username = {.name = "etcd.username"};
const Setting setting_etcd_password = {.name = "etcd.password"};
const Setting setting_etcd_password_file = {.name = "etcd.password_file"};
const Setting setting_etcd_authorities = {.name = "etcd.ssl.certificate_authorities"};
const Setting setting_etcd_certificate = {.name = "etcd.ssl.certificate"};
const Setting setting_etcd_key = {.name = "etcd.ssl.key"};
const Setting setting_etcd_startup_timeout = {
    .name = "etcd.startup_timeout", .type = SETTING_MILLIS, .fallback = "30s", .min = 100};
const Setting setting_cluster_lease = {
    .name = "cluster.lease", .type = SETTING_MILLIS, .fallback = "3s", .min = 2000, .max = 600000};
/* Short enough that a write outlasts it, within its default timeout of a minute. */
const Setting setting_disk_timeout = {
    .name = "cluster.disk_timeout", .type = SETTING_MILLIS, .fallback = "45s", .min = 100};
