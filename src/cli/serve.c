/* `trawl serve`: flags become settings, and the node runs until a signal comes. */
#include "base/log.h"
#include "cli/command.h"
#include "cli/config.h"
#include "node/steward.h"
#include "rest/server.h"
#include <signal.h>
#include <sys/resource.h>

static const Option options[] = {
    {"data", "DIR", "The data folder (default: data)"},
    {"host", "ADDR", "The loopback address to listen on (default: 127.0.0.1)"},
    {"port", "PORT", "The HTTP port; 0 picks a free one (default: 9200)"},
    {"transport-port", "PORT", "Sets transport.port"},
    {"cluster-name", "NAME", "The cluster's name"},
    {"node-name", "NAME", "This node's name"},
    {"etcd", "URL", "Not supported: a server runs as a single node"},
    {"config", "FILE", "A YAML file of settings, which flags override"},
    {"E", "SETTING=VALUE", "Any setting; may be repeated"},
    {0},
};

static const struct {
    const char *flag;
    const Setting *setting;
} flag_settings[] = {
    {"data", &setting_path_data},
    {"host", &setting_network_host},
    {"port", &setting_http_port},
    {"transport-port", &setting_transport_port},
    {"cluster-name", &setting_cluster_name},
    {"node-name", &setting_node_name},
};

static bool apply_option(Arena *arena, const GivenOption *option, Settings *settings, Error *err)
{
    Str value = str_from(option->value), name = STR_NONE;
    if (strcmp(option->name, "E") == 0 && (str_find(value, '=') == STR_NOT_FOUND ||
                                           !str_split_next(&value, '=', &name) || name.len == 0))
        return error_set(err, ERR_VALIDATION, "-E takes SETTING=VALUE, not [%s]", option->value);
    for (size_t i = 0; i < COUNT_OF(flag_settings); i++)
        if (strcmp(option->name, flag_settings[i].flag) == 0)
            name = str_from(flag_settings[i].setting->name);
    if (name.len)
        settings_put(arena, settings, name, value);
    return true;
}

static bool gather_settings(const Arguments *arguments, Settings *settings, Error *err)
{
    if (arguments_get(arguments, "etcd"))
        return error_set(err, ERR_VALIDATION,
                         "--etcd is not supported: a server runs as a single node");
    const char *config = arguments_get(arguments, "config");
    if (config && !config_read(config, arguments->arena, settings, err))
        return false;
    VEC_FOR_EACH(option, &arguments->options)
        if (!apply_option(arguments->arena, option, settings, err))
            return false;
    /* So that many servers start side by side with --port alone. */
    Str transport_port = str_from(setting_transport_port.name);
    if (arguments_get(arguments, "port") && !settings_find(settings, transport_port))
        settings_put(arguments->arena, settings, transport_port, STR("0"));
    return true;
}

static void raise_descriptor_limit(void)
{
    struct rlimit limit;
    if (getrlimit(RLIMIT_NOFILE, &limit) != 0)
        return;
    limit.rlim_cur = limit.rlim_max;
    setrlimit(RLIMIT_NOFILE, &limit);
}

/* Before any thread starts, so that all inherit the mask and only sigwait sees the signals. */
static sigset_t hold_signals(void)
{
    signal(SIGPIPE, SIG_IGN);
    signal(SIGXFSZ, SIG_IGN); /* A file size limit then fails the write instead. */
    sigset_t stops;
    sigemptyset(&stops);
    sigaddset(&stops, SIGINT);
    sigaddset(&stops, SIGTERM);
    pthread_sigmask(SIG_BLOCK, &stops, NULL);
    return stops;
}

static bool serve(const Arguments *arguments, Error *err)
{
    Settings settings = {0};
    if (!gather_settings(arguments, &settings, err))
        return false;
    raise_descriptor_limit();
    sigset_t stops = hold_signals();
    Node *node = node_start(&settings, err);
    if (!node)
        return false;
    HttpServer *server = rest_server_start(node, err);
    if (!server) {
        node_stop(node);
        return false;
    }
    node_set_http_url(node, http_server_url(server));
    log_info("listening on %s", http_server_url(server));
    int received = 0;
    sigwait(&stops, &received);
    log_info("stopping on %s", received == SIGINT ? "SIGINT" : "SIGTERM");
    node_interrupt(node);
    http_server_stop(server);
    node_stop(node);
    log_info("stopped");
    return true;
}

const Command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Run a server",
    .options = options,
    .run = serve,
};
