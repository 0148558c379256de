#include "node/transport/settings.h"

const Setting setting_transport_host = {.name = "transport.host"};
const Setting setting_transport_publish_host = {.name = "transport.publish_host"};
const Setting setting_transport_publish_port = {
    .name = "transport.publish_port", .type = SETTING_INT, .fallback = "0", .max = 65535};
const Setting setting_transport_ssl_directory = {.name = "transport.ssl.directory"};
const Setting setting_transport_ssl_authority = {.name = "transport.ssl.certificate_authorities"};
const Setting setting_transport_ssl_certificate = {.name = "transport.ssl.certificate"};
const Setting setting_transport_ssl_key = {.name = "transport.ssl.key"};
const Setting setting_transport_ssl_secret = {.name = "transport.ssl.secret_file"};
const Setting setting_transport_ssl_remote_secrets = {.name = "transport.ssl.remote_secrets_file"};
const Setting setting_transport_ssl_verification = {.name = "transport.ssl.verification_mode",
                                                    .fallback = "certificate",
                                                    .choices = "certificate,full"};
