#include "http/tls.h"
#include "base/random.h"
#include <arpa/inet.h>
#include <gnutls/gnutls.h>
#include <gnutls/x509.h>
#include <time.h>

enum { DAY_SECONDS = 86400, LIFETIME_DAYS = 3653, SERIAL_BYTES = 16, DIGEST_BYTES = 32 };

typedef struct Pair {
    gnutls_x509_crt_t certificate;
    gnutls_x509_privkey_t key;
} Pair;

/* Notes the library's result in `status`, for chains of calls. */
static bool passes(int result, int *status)
{
    *status = result;
    return result >= 0;
}

static gnutls_datum_t datum_of(Str text)
{
    return (gnutls_datum_t){(unsigned char *)text.ptr, (unsigned)text.len};
}

static Str take_datum(gnutls_datum_t datum, Arena *arena)
{
    Str copy = arena_copy_str(arena, (Str){(const char *)datum.data, datum.size});
    gnutls_free(datum.data);
    return copy;
}

static bool pair_init(Pair *pair, int *status)
{
    return passes(gnutls_x509_crt_init(&pair->certificate), status) &&
           passes(gnutls_x509_privkey_init(&pair->key), status);
}

static void pair_free(Pair *pair)
{
    gnutls_x509_crt_deinit(pair->certificate);
    gnutls_x509_privkey_deinit(pair->key);
}

static bool pair_read(Pair *pair, const TlsIdentity *identity, int *status)
{
    gnutls_datum_t certificate = datum_of(identity->certificate), key = datum_of(identity->key);
    return pair_init(pair, status) &&
           passes(gnutls_x509_crt_import(pair->certificate, &certificate, GNUTLS_X509_FMT_PEM),
                  status) &&
           passes(gnutls_x509_privkey_import(pair->key, &key, GNUTLS_X509_FMT_PEM), status);
}

static bool pair_draft(Pair *pair, const char *name, bool is_authority, int *status)
{
    if (!pair_init(pair, status))
        return false;
    gnutls_x509_crt_t draft = pair->certificate;
    uint8_t serial[SERIAL_BYTES];
    random_bytes(serial, sizeof serial);
    serial[0] = (serial[0] & 0x3F) | 0x40;   /* Positive, with no leading zero. */
    time_t start = time(NULL) - DAY_SECONDS; /* Clocks differ. */
    time_t end = start + (time_t)LIFETIME_DAYS * DAY_SECONDS;
    unsigned curve = GNUTLS_CURVE_TO_BITS(GNUTLS_ECC_CURVE_SECP256R1);
    unsigned usage = is_authority ? GNUTLS_KEY_KEY_CERT_SIGN : GNUTLS_KEY_DIGITAL_SIGNATURE;
    return passes(gnutls_x509_privkey_generate(pair->key, GNUTLS_PK_ECDSA, curve, 0), status) &&
           passes(gnutls_x509_crt_set_key(draft, pair->key), status) &&
           passes(gnutls_x509_crt_set_version(draft, 3), status) &&
           passes(gnutls_x509_crt_set_serial(draft, serial, sizeof serial), status) &&
           passes(gnutls_x509_crt_set_activation_time(draft, start), status) &&
           passes(gnutls_x509_crt_set_expiration_time(draft, end), status) &&
           passes(gnutls_x509_crt_set_dn_by_oid(draft, GNUTLS_OID_X520_COMMON_NAME, 0, name,
                                                (unsigned)strlen(name)),
                  status) &&
           passes(gnutls_x509_crt_set_basic_constraints(draft, is_authority, -1), status) &&
           passes(gnutls_x509_crt_set_key_usage(draft, usage), status);
}

static int add_host(gnutls_x509_crt_t draft, Str host)
{
    uint8_t address[sizeof(struct in6_addr)];
    bool v6 = str_find(host, ':') != STR_NOT_FOUND;
    if (inet_pton(v6 ? AF_INET6 : AF_INET, host.ptr, address) == 1)
        return gnutls_x509_crt_set_subject_alt_name(draft, GNUTLS_SAN_IPADDRESS, address,
                                                    v6 ? sizeof address : sizeof(struct in_addr),
                                                    GNUTLS_FSAN_APPEND);
    return gnutls_x509_crt_set_subject_alt_name(draft, GNUTLS_SAN_DNSNAME, host.ptr,
                                                (unsigned)host.len, GNUTLS_FSAN_APPEND);
}

/* Strict clients refuse a certificate that does not name its own key and its issuer's. */
static bool name_keys(const Pair *pair, const Pair *issuer, int *status)
{
    uint8_t id[DIGEST_BYTES];
    size_t size = sizeof id;
    return passes(gnutls_x509_privkey_get_key_id(pair->key, 0, id, &size), status) &&
           passes(gnutls_x509_crt_set_subject_key_id(pair->certificate, id, size), status) &&
           passes(gnutls_x509_privkey_get_key_id(issuer->key, 0, id, &size), status) &&
           passes(gnutls_x509_crt_set_authority_key_id(pair->certificate, id, size), status);
}

static bool pair_sign(const Pair *pair, const Pair *issuer, Arena *arena, TlsIdentity *made,
                      int *status)
{
    gnutls_datum_t text;
    if (!name_keys(pair, issuer, status) ||
        !passes(gnutls_x509_crt_sign2(pair->certificate, issuer->certificate, issuer->key,
                                      GNUTLS_DIG_SHA256, 0),
                status) ||
        !passes(gnutls_x509_crt_export2(pair->certificate, GNUTLS_X509_FMT_PEM, &text), status))
        return false;
    made->certificate = take_datum(text, arena);
    if (!passes(gnutls_x509_privkey_export2_pkcs8(pair->key, GNUTLS_X509_FMT_PEM, NULL,
                                                  GNUTLS_PKCS_PLAIN, &text),
                status))
        return false;
    made->key = take_datum(text, arena);
    return true;
}

static bool cannot_make(int status, Error *err)
{
    return error_set(err, ERR_INTERNAL, "cannot make a certificate: %s", gnutls_strerror(status));
}

bool tls_make_authority(const char *name, Arena *arena, TlsIdentity *made, Error *err)
{
    Pair pair = {0};
    int status;
    bool ok =
        pair_draft(&pair, name, true, &status) && pair_sign(&pair, &pair, arena, made, &status);
    pair_free(&pair);
    return ok || cannot_make(status, err);
}

bool tls_make_identity(const TlsIdentity *authority, const char *name, StrList hosts, Arena *arena,
                       TlsIdentity *made, Error *err)
{
    Pair issuer = {0}, pair = {0};
    int status;
    bool ok =
        pair_read(&issuer, authority, &status) && pair_draft(&pair, name, false, &status) &&
        passes(gnutls_x509_crt_set_key_purpose_oid(pair.certificate, GNUTLS_KP_TLS_WWW_SERVER, 0),
               &status);
    for (size_t i = 0; ok && i < hosts.len; i++)
        ok = passes(add_host(pair.certificate, arena_copy_str(arena, hosts.items[i])), &status);
    ok = ok && pair_sign(&pair, &issuer, arena, made, &status);
    pair_free(&issuer);
    pair_free(&pair);
    return ok || cannot_make(status, err);
}

static bool check_chain(gnutls_certificate_credentials_t held, Error *err)
{
    gnutls_x509_trust_list_t trusted;
    gnutls_certificate_get_trust_list(held, &trusted);
    gnutls_x509_crt_t *chain = NULL;
    unsigned count = 0, faults = 0;
    bool ok = gnutls_certificate_get_x509_crt(held, 0, &chain, &count) >= 0 &&
              gnutls_x509_trust_list_verify_crt(trusted, chain, count, 0, &faults, NULL) >= 0 &&
              faults == 0;
    for (unsigned i = 0; chain && i < count; i++)
        gnutls_x509_crt_deinit(chain[i]);
    gnutls_free(chain);
    return ok || error_set(err, ERR_ILLEGAL_ARGUMENT, "the certificate %s",
                           faults & GNUTLS_CERT_EXPIRED         ? "has expired"
                           : faults & GNUTLS_CERT_NOT_ACTIVATED ? "is not valid yet"
                                                                : "is not signed by the authority");
}

static bool check(const TlsIdentity *identity, const Str *authority, Error *err)
{
    gnutls_certificate_credentials_t held;
    if (gnutls_certificate_allocate_credentials(&held) < 0)
        return error_set(err, ERR_INTERNAL, "cannot check the certificate");
    gnutls_datum_t certificate = datum_of(identity->certificate), key = datum_of(identity->key);
    gnutls_datum_t trusted = datum_of(authority ? *authority : STR_NONE);
    int status = gnutls_certificate_set_x509_key_mem(held, &certificate, &key, GNUTLS_X509_FMT_PEM);
    bool ok;
    if (status < 0)
        ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "the certificate and its key cannot be used: %s",
                       gnutls_strerror(status));
    else if (!authority)
        ok = true;
    else if (gnutls_certificate_set_x509_trust_mem(held, &trusted, GNUTLS_X509_FMT_PEM) <= 0)
        ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "the authority is not a PEM certificate");
    else
        ok = check_chain(held, err);
    gnutls_certificate_free_credentials(held);
    return ok;
}

bool tls_check_identity(const TlsIdentity *identity, Str authority, Error *err)
{
    return check(identity, &authority, err);
}

bool tls_check_pair(const TlsIdentity *identity, Error *err)
{
    return check(identity, NULL, err);
}

bool tls_fingerprint(Str certificate, Arena *arena, Str *fingerprint, Error *err)
{
    Pair pair = {0};
    uint8_t digest[DIGEST_BYTES];
    size_t size = sizeof digest;
    gnutls_datum_t pem = datum_of(certificate), hex;
    int status;
    bool ok =
        pair_init(&pair, &status) &&
        passes(gnutls_x509_crt_import(pair.certificate, &pem, GNUTLS_X509_FMT_PEM), &status) &&
        passes(gnutls_x509_crt_get_fingerprint(pair.certificate, GNUTLS_DIG_SHA256, digest, &size),
               &status) &&
        passes(gnutls_hex_encode2(&(gnutls_datum_t){digest, sizeof digest}, &hex), &status);
    if (ok)
        *fingerprint = take_datum(hex, arena);
    pair_free(&pair);
    return ok || error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot read the certificate: %s",
                           gnutls_strerror(status));
}

bool tls_secret_matches(Str secret, Str offered)
{
    bool same_length = secret.len == offered.len;
    const char *wanted = same_length ? secret.ptr : offered.ptr;
    return offered.len && gnutls_memcmp(wanted, offered.ptr, offered.len) == 0 && same_length;
}
