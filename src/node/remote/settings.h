/* `cluster.remote.*`. In a row's name, `*` stands for the alias. */
#pragma once
#include "base/settings.h"
#include "base/vec.h"
#include "node/transport/gauge.h"

extern const Setting setting_remote_mode, setting_remote_seeds, setting_remote_node_connections,
    setting_remote_proxy_address, setting_remote_proxy_sockets, setting_remote_skip_unavailable,
    setting_remote_deadline, setting_remote_compress, setting_remote_credentials,
    setting_remote_authorities, setting_remote_verification, setting_remote_default_connections,
    setting_remote_connect_timeout;

enum { REMOTE_MAX_SEEDS = 32, REMOTE_MAX_GATEWAYS = 32 };

/* A change to any of this needs new connections. */
typedef struct RemoteWay {
    bool is_proxy;
    StrList addresses; /* The seeds, or the proxy's. None if the remote is not enabled. */
    unsigned gateways; /* The nodes to call. */
    unsigned sockets;  /* Kept open, to all of them together. */
} RemoteWay;

typedef struct RemoteConfig {
    Str alias;
    RemoteWay way;
    bool skip_unavailable;
    int64_t deadline_millis; /* 0 for none. */
    Compression compression;
    /* These three never change while the node runs. The paths are both empty or both set. */
    Str credentials_path, authorities_path;
    bool verifies_host;
} RemoteConfig;

typedef VEC(RemoteConfig) RemoteConfigs;

bool remote_settings_are_among(const Settings *settings);
/* Every alias that validated settings name, sorted. The result points into them. */
RemoteConfigs remote_configs_read(const Settings *settings, Arena *arena);
/* Refuses what the table of settings cannot: bad aliases and addresses, and contradictions. */
bool remote_settings_check(const Settings *settings, Arena *arena, Error *err);
/* Splits `HOST:PORT` or `[HOST]:PORT`. */
bool remote_address_parse(Str address, Str *host, int *port);
