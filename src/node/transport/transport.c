/* Starting and stopping, and the address that peers are told. */
#include "http/census.h"
#include "http/url.h"
#include "node/node.h"
#include "node/settings.h"
#include "node/transport/actions.h"
#include "node/transport/settings.h"
#include "node/transport/state.h"

static Str host_setting(const Setting *setting, const Settings *settings, Str fallback)
{
    Str host = setting_str(setting, settings);
    host = host.len ? host : fallback;
    bool bracketed = str_starts_with(host, STR("[")) && str_ends_with(host, STR("]"));
    return bracketed ? str_slice(host, 1, host.len - 1) : host;
}

static bool check_host(const Transport *transport, const char *use, Str host, Error *err)
{
    return transport->credentials.secret.len || url_host_is_loopback(host) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "cannot %s [%.*s] for other nodes: off loopback they need TLS and a secret. "
                     "Run `trawl certificates DIR` once, copy that folder to every node, and set "
                     "[%s] to it",
                     use, STR_ARG(host), setting_transport_ssl_directory.name);
}

static bool open_port(Transport *transport, Error *err)
{
    const Settings *settings = &transport->config.node->settings;
    Arena *arena = transport->arena;
    Str host = host_setting(&setting_transport_host, settings,
                            setting_str(&setting_network_host, settings));
    Str published = host_setting(&setting_transport_publish_host, settings, host);
    if (!credentials_load(settings, arena, &transport->credentials, err) ||
        !check_host(transport, "listen on", host, err) ||
        !check_host(transport, "publish", published, err))
        return false;
    if (str_is(published, "0.0.0.0") || str_is(published, "::"))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "other nodes cannot call [%.*s]: set [%s] to this node's address",
                         STR_ARG(published), setting_transport_publish_host.name);
    transport->server = transport_listen(transport, arena_copy_str(arena, host).ptr, err);
    if (!transport->server)
        return false;
    int port = (int)setting_int(&setting_transport_publish_port, settings);
    transport->url = url_of_server(arena, transport->credentials.secret.len > 0, published,
                                   port ? port : http_server_port(transport->server));
    return true;
}

static bool start_roster(Transport *transport, Error *err)
{
    const TransportConfig *config = &transport->config;
    PeerRealm realm = {config->node->cluster_name, str_from(config->node->id),
                       &transport->credentials, &transport->traffic, NULL};
    transport->roster = roster_start(
        &realm, config->patience_millis ? config->patience_millis : PEER_PATIENCE_MILLIS, err);
    return transport->roster != NULL;
}

Transport *transport_start(const TransportConfig *config, Error *err)
{
    Arena *arena = arena_create(NULL);
    Transport *transport = arena_new(arena, Transport);
    transport->arena = arena;
    transport->config = *config;
    if (config->actions.len == 0)
        transport->config.actions = peer_action_table();
    if (config->listens ? start_roster(transport, err) && open_port(transport, err)
                        : !config->serves_remotes || open_port(transport, err))
        return transport;
    transport_free(transport);
    return NULL;
}

Str transport_url(const Transport *transport)
{
    return transport->roster ? transport->url : STR_NONE;
}

Str transport_address(const Transport *transport)
{
    return url_authority(transport->url);
}

Traffic *transport_traffic(Transport *transport)
{
    return &transport->traffic;
}

void transport_set_peers(Transport *transport, const PeerAddress *peers, size_t count)
{
    if (transport->roster)
        roster_set(transport->roster, peers, count);
}

void transport_interrupt(Transport *transport)
{
    if (transport && transport->roster)
        roster_close(transport->roster);
}

void transport_stop(Transport *transport)
{
    if (!transport)
        return;
    transport->stopped = true;
    transport_interrupt(transport);
    if (transport->server)
        http_server_stop(transport->server);
    transport->server = NULL;
}

void transport_free(Transport *transport)
{
    if (!transport)
        return;
    transport_stop(transport);
    roster_free(transport->roster);
    arena_free(transport->arena);
}

TransportStats transport_stats(const Transport *transport)
{
    const Traffic *traffic = &transport->traffic;
    return (TransportStats){
        .sent_count = traffic->sent_count,
        .sent_bytes = traffic->sent_bytes,
        .received_count = traffic->received_count,
        .received_bytes = traffic->received_bytes,
        .connections_opened = traffic->connections_opened,
        .failed_calls = traffic->failed_calls,
        .connections_served =
            transport->server ? http_server_census(transport->server, NULL).open : 0,
    };
}
