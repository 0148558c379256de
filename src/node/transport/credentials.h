/* How nodes know each other: the called one by its certificate, the caller by the secret. */
#pragma once
#include "base/settings.h"
#include "http/tls.h"

/* All empty for a cluster on loopback with no TLS. */
typedef struct Credentials {
    Str authority;
    bool verifies_host;
    TlsIdentity identity;
    Str secret;
    StrList remote_secrets; /* With any of these another cluster may read. */
} Credentials;

/* Reads the files that `transport.ssl.*` names: all four or none. */
bool credentials_load(const Settings *settings, Arena *arena, Credentials *credentials, Error *err);
/* Reads those with which this node calls another cluster. */
bool credentials_load_remote(Str authority_path, Str secret_path, Arena *arena,
                             Credentials *credentials, Error *err);
/* Writes new ones for a whole cluster, which only this user can read. Overwrites nothing. */
bool credentials_create(const char *folder, Error *err);
