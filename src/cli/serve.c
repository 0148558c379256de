/* `trawl serve`: flags become settings, and the node runs until a signal comes. */
#include "base/log.h"
#include "cli/command.h"
#include "cli/config.h"
#include "cli/front_door.h"
#include "connector/jobs/runner.h"
#include "connector/sources/sql/environment.h"
#include "node/login/administrator.h"
#include "node/login/logins.h"
#include "node/monitor/front.h"
#include "node/monitor/log_format.h"
#include "node/steward.h"
#include "rest/console/console.h"
#include "rest/server.h"
#include <signal.h>
#include <sys/resource.h>

static const Option options[] = {
    {"data", "DIR", "The data folder (default: data)"},
    {"host", "ADDR", "Where to listen (default: 127.0.0.1); off loopback, with TLS and a login"},
    {"port", "PORT", "The HTTP port; 0 picks a free one (default: 9200)"},
    {"transport-port", "PORT", "Sets transport.port"},
    {"cluster-name", "NAME", "The cluster's name"},
    {"node-name", "NAME", "This node's name"},
    {"etcd", "URL[,URL]", "Join the cluster that this etcd coordinates"},
    {"config", "FILE", "A YAML file of settings, which flags override"},
    {"E", "SETTING=VALUE", "Any setting; may be repeated"},
    {0},
};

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

static bool run_server(const Settings *settings, Error *err)
{
    raise_descriptor_limit();
    sql_environment_clear();
    sigset_t stops = hold_signals();
    Node *node = node_start(settings, err);
    if (!node)
        return false;
    TlsIdentity tls;
    bool is_ready = front_door_prepare(node, &tls, err);
    ResetWatch *resets = is_ready && node->logins ? reset_watch_start(node) : NULL;
    HttpServer *server = is_ready ? rest_server_start(node, tls, err) : NULL;
    if (!server) {
        reset_watch_stop(resets);
        node_stop(node);
        return false;
    }
    front_set(server);
    node_set_http_url(node, front_door_published_url(node, server));
    JobRunner *jobs = job_runner_start(node);
    log_info("listening on %s", http_server_url(server));
    if (console_is_built())
        log_info("the console is at %s/" CONSOLE_FOLDER "/", http_server_url(server));
    int received = 0;
    sigwait(&stops, &received);
    log_info("stopping on %s", received == SIGINT ? "SIGINT" : "SIGTERM");
    job_runner_suspend(jobs);
    node_interrupt(node);
    logins_interrupt(node->logins);
    reset_watch_stop(resets);
    front_set(NULL);
    http_server_stop(server);
    job_runner_stop(jobs);
    node_stop(node);
    log_info("stopped");
    return true;
}

static bool serve(const Arguments *arguments, Error *err)
{
    Settings settings = {0};
    if (!config_gather(arguments, &settings, err))
        return false;
    bool logs_json = log_format_apply(&settings), ok = run_server(&settings, err);
    if (!ok && logs_json) {
        log_error("cannot start: %s%s%s", err->reason, err->cause_kind ? ": " : "",
                  err->cause_reason);
        err->kind = ERR_NONE;
    }
    return ok;
}

const Command serve_command = {
    .name = "serve",
    .operands = "",
    .summary = "Run a server",
    .options = options,
    .run = serve,
};
