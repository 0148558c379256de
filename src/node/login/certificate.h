/* The certificate of the REST port. Unless the settings name one, each start makes one for the
 * machine's present names, signed by an authority that lasts:
 *
 *   DATA/security/http_ca.crt, http_ca.key    this node's copy
 *   authority/http                            {certificate, key}: a cluster's, the key sealed */
#pragma once
#include "http/tls.h"
#include "node/node.h"

typedef struct RestCertificate {
    TlsIdentity identity;
    /* These two are empty for a certificate from the settings. */
    Str authority_path;
    Str fingerprint; /* Of the authority. */
} RestCertificate;

/* Lives in the node's arena. */
bool rest_certificate_load(Node *node, RestCertificate *loaded, Error *err);
