#include "node/login/policy.h"
#include "base/vec.h"
#include "http/url.h"
#include "node/settings.h"
#include "node/transport/settings.h"

const Setting setting_login_enabled = {
    .name = "xpack.security.enabled", .type = SETTING_BOOL, .fallback = "false"};
const Setting setting_http_tls_enabled = {
    .name = "xpack.security.http.ssl.enabled", .type = SETTING_BOOL, .fallback = "false"};
const Setting setting_http_tls_certificate = {.name = "xpack.security.http.ssl.certificate"};
const Setting setting_http_tls_key = {.name = "xpack.security.http.ssl.key"};
const Setting setting_http_tls_names = {.name = "xpack.security.http.ssl.names",
                                        .type = SETTING_LIST};
const Setting setting_http_publish_host = {.name = "http.publish_host"};
const Setting setting_first_password_file = {.name = "bootstrap.password_file"};

static bool has_any(const Settings *settings, Str prefix)
{
    VEC_FOR_EACH(entry, settings)
        if (str_starts_with(entry->name, prefix))
            return true;
    return false;
}

bool login_policy_has_cluster_secret(const Settings *settings)
{
    return has_any(settings, STR("transport.ssl."));
}

static bool decide(const Settings *settings, const Setting *setting, bool by_default, bool *is_on,
                   Error *err)
{
    Str host = setting_str(&setting_network_host, settings);
    bool is_required = !url_host_is_loopback(host);
    *is_on = settings_find(settings, str_from(setting->name)) ? setting_bool(setting, settings)
                                                              : is_required || by_default;
    return *is_on || !is_required ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[%s] cannot be false on [%.*s]: only loopback may go without TLS and a login",
                     setting->name, STR_ARG(host));
}

bool login_policy_decide(const Settings *settings, LoginPolicy *policy, Error *err)
{
    if (!decide(settings, &setting_login_enabled, false, &policy->has_login, err) ||
        !decide(settings, &setting_http_tls_enabled,
                has_any(settings, STR("xpack.security.http.ssl.")), &policy->has_tls, err))
        return false;
    bool has_certificate = setting_str(&setting_http_tls_certificate, settings).len;
    if (has_certificate != (setting_str(&setting_http_tls_key, settings).len > 0))
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] and [%s] must be set together",
                         setting_http_tls_certificate.name, setting_http_tls_key.name);
    bool opens_transport = has_any(settings, STR("etcd.")) ||
                           settings_find(settings, str_from(setting_transport_port.name));
    return !policy->has_login || !opens_transport || login_policy_has_cluster_secret(settings) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "a node with a login needs TLS and a secret on its transport port too. Run "
                     "`trawl certificates DIR` once, copy that folder to every node, and set [%s] "
                     "to it",
                     setting_transport_ssl_directory.name);
}
