/* The settings of the transport port, beside `transport.port` itself. */
#pragma once
#include "base/settings.h"

extern const Setting setting_transport_host, setting_transport_publish_host,
    setting_transport_publish_port, setting_transport_ssl_directory,
    setting_transport_ssl_authority, setting_transport_ssl_certificate, setting_transport_ssl_key,
    setting_transport_ssl_secret, setting_transport_ssl_remote_secrets,
    setting_transport_ssl_verification;
