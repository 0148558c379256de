/* `trawl certificates`: what nodes need to talk to each other off loopback. */
#include "cli/command.h"
#include "node/transport/credentials.h"
#include "node/transport/settings.h"

static bool make_certificates(const Arguments *arguments, Error *err)
{
    const char *folder = arguments->operands.items[0];
    if (!credentials_create(folder, err))
        return false;
    command_say("Made an authority, a certificate, its key and a secret in %s.", folder);
    command_say("Keep the folder private, copy it to every node, and start each with -E %s=%s",
                setting_transport_ssl_directory.name, folder);
    return true;
}

const Command certificates_command = {
    .name = "certificates",
    .operands = "DIR",
    .min_operands = 1,
    .max_operands = 1,
    .summary = "Make the certificates and the secret for a cluster's nodes",
    .options = (const Option[]){{0}},
    .run = make_certificates,
};
