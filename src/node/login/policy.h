/* Whether the REST port has a login and TLS. */
#pragma once
#include "base/settings.h"

extern const Setting setting_login_enabled, setting_http_tls_enabled, setting_http_tls_certificate,
    setting_http_tls_key, setting_http_tls_names, setting_http_publish_host,
    setting_first_password_file;

typedef struct LoginPolicy {
    bool has_login, has_tls;
} LoginPolicy;

/* Off loopback both are on, and a setting that says otherwise is refused. So is a login beside a
 * transport port that has no secret. */
bool login_policy_decide(const Settings *settings, LoginPolicy *policy, Error *err);
/* Whether nodes know each other by a secret. */
bool login_policy_has_cluster_secret(const Settings *settings);
