#include "cli/front_door.h"
#include "base/log.h"
#include "http/url.h"
#include "node/login/administrator.h"
#include "node/login/certificate.h"
#include "node/login/policy.h"
#include "node/login/records.h"
#include "node/settings.h"
#include "node/transport/settings.h"
#include <limits.h>
#include <stdio.h>
#include <unistd.h>

static bool prepare_tls(Node *node, TlsIdentity *tls, Error *err)
{
    RestCertificate loaded;
    if (!rest_certificate_load(node, &loaded, err))
        return false;
    *tls = loaded.identity;
    if (loaded.fingerprint.len)
        log_info("clients must trust the authority in %s, whose SHA-256 fingerprint is %s",
                 loaded.authority_path.ptr, loaded.fingerprint.ptr);
    return true;
}

/* Output that is no terminal is kept somewhere, as by a service manager's journal. */
static bool prepare_login(Node *node, Error *err)
{
    Arena *scratch = arena_create(NULL);
    FirstPassword first;
    bool ok = administrator_ensure(node, isatty(STDOUT_FILENO), scratch, &first, err);
    if (ok && first.path.len)
        log_info("the password of the user [" ADMINISTRATOR "] is in %s; delete that file once you "
                 "have read it",
                 first.path.ptr);
    else if (ok && first.password.len)
        printf("\nThe password of the user " ADMINISTRATOR " is shown only this once:\n\n    %s\n\n"
               "If it is lost, `trawl reset-password` makes another.\n\n",
               first.password.ptr);
    fflush(stdout);
    arena_free(scratch);
    return ok;
}

bool front_door_prepare(Node *node, TlsIdentity *tls, Error *err)
{
    LoginPolicy policy;
    *tls = (TlsIdentity){0};
    return login_policy_decide(&node->settings, &policy, err) &&
           (!policy.has_tls || prepare_tls(node, tls, err)) &&
           (!policy.has_login || prepare_login(node, err));
}

const char *front_door_published_url(Node *node, const HttpServer *server)
{
    const Settings *settings = &node->settings;
    Str listened = setting_str(&setting_network_host, settings);
    Str host = setting_str(&setting_http_publish_host, settings);
    if (!host.len && !str_is(listened, "0.0.0.0") && !str_is(listened, "::"))
        return http_server_url(server);
    char machine[HOST_NAME_MAX + 1] = "";
    gethostname(machine, HOST_NAME_MAX);
    if (!host.len)
        host = setting_str(&setting_transport_publish_host, settings);
    bool is_secure = str_starts_with(str_from(http_server_url(server)), STR("https:"));
    return url_of_server(node->arena, is_secure, host.len ? host : str_from(machine),
                         http_server_port(server))
        .ptr;
}
