/* Making and checking X.509 certificates. All text is PEM, and terminated. */
#pragma once
#include "base/arena.h"

typedef struct TlsIdentity {
    Str certificate; /* Followed by any that stand between it and its authority. */
    Str key;
} TlsIdentity;

/* Both make a new P-256 key, and a certificate that lasts ten years. */
bool tls_make_authority(const char *name, Arena *arena, TlsIdentity *made, Error *err);
/* `hosts` are the names and addresses for which it is valid. */
bool tls_make_identity(const TlsIdentity *authority, const char *name, StrList hosts, Arena *arena,
                       TlsIdentity *made, Error *err);

/* Refuses a key that is not the certificate's, and a certificate that `authority` does not vouch
 * for today. */
bool tls_check_identity(const TlsIdentity *identity, Str authority, Error *err);
/* The first of these checks alone. */
bool tls_check_pair(const TlsIdentity *identity, Error *err);
/* SHA-256 of the first certificate, in hexadecimal. */
bool tls_fingerprint(Str certificate, Arena *arena, Str *fingerprint, Error *err);
/* In a time that depends only on the length of `offered`. */
bool tls_secret_matches(Str secret, Str offered);
