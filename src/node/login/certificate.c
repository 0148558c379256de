#include "node/login/certificate.h"
#include "node/login/policy.h"
#include "node/login/private_files.h"
#include "node/login/records.h"
#include "node/settings.h"
#include "node/transport/settings.h"
#include "security/seal.h"
#include "security/secret_file.h"
#include <ifaddrs.h>
#include <limits.h>
#include <netdb.h>
#include <unistd.h>

#define CERTIFICATE_FILE "http_ca.crt"
#define KEY_FILE "http_ca.key"
#define RECORD STR("http")
#define PURPOSE STR("the authority of the REST port")

static bool load_configured(Node *node, TlsIdentity *identity, Error *err)
{
    return (secret_file_read(setting_str(&setting_http_tls_certificate, &node->settings),
                             node->arena, &identity->certificate, err) &&
            secret_file_read(setting_str(&setting_http_tls_key, &node->settings), node->arena,
                             &identity->key, err) &&
            tls_check_pair(identity, err)) ||
           error_set(err, err->kind, "[xpack.security.http.ssl]: %s", err->reason);
}

/* The certificate comes last, so that it is never found without its key. */
static bool save_local(Node *node, const TlsIdentity *authority, Error *err)
{
    return private_file_write(node->data_path, KEY_FILE, authority->key, err) &&
           private_file_write(node->data_path, CERTIFICATE_FILE, authority->certificate, err);
}

static bool read_local(Node *node, Arena *arena, TlsIdentity *authority, Error *err)
{
    return private_file_read(node->data_path, CERTIFICATE_FILE, arena, &authority->certificate,
                             err) &&
           private_file_read(node->data_path, KEY_FILE, arena, &authority->key, err);
}

/* Its name is its own, so that a client may trust those of several clusters at once. */
static bool make_if_absent(Node *node, Arena *arena, TlsIdentity *authority, Error *err)
{
    if (authority->certificate.len && authority->key.len)
        return true;
    Str name = arena_format(arena, "Trawl HTTP authority %s", node->session);
    return tls_make_authority(name.ptr, arena, authority, err) && save_local(node, authority, err);
}

static bool open_record(Node *node, const Json *record, Arena *arena, TlsIdentity *shared)
{
    Error ignored;
    shared->certificate = arena_copy_str(arena, json_get_text(record, "certificate"));
    return record &&
           unseal(node->keys, PURPOSE, json_get_text(record, "key"), arena, &shared->key, &ignored);
}

/* After the cluster's secret was replaced, a node that has the key seals it again. */
static bool publish(Change *change, Arena *arena, TlsIdentity *local, TlsIdentity *shared,
                    Error *err)
{
    Node *node = change->node;
    const Json *record = login_record(change->state, DEFINITION_AUTHORITY, RECORD);
    if (open_record(node, record, arena, shared))
        return true;
    if (record && !(local->key.len && str_equals(local->certificate, shared->certificate)))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "the cluster's authority was sealed with another secret than that of "
                         "[transport.ssl]. If the secret is new, first start a node that has run "
                         "before");
    Str sealed, text;
    if (!make_if_absent(node, arena, local, err) ||
        !seal(node->keys, PURPOSE, local->key, arena, &sealed, err))
        return false;
    *shared = *local;
    JsonWriter members = {0};
    json_put_string(&members, "certificate", local->certificate);
    json_put_string(&members, "key", sealed);
    return login_record_merge(NULL, &members, arena, &text, err) &&
           login_record_commit(change, DEFINITION_AUTHORITY, RECORD, text, err);
}

static bool find_authority(Node *node, Arena *arena, TlsIdentity *authority, Error *err)
{
    TlsIdentity local;
    if (!read_local(node, arena, &local, err))
        return false;
    *authority = local;
    if (!login_policy_has_cluster_secret(&node->settings))
        return make_if_absent(node, arena, authority, err);
    const ClusterState *state = cluster_state(node->cluster, arena);
    if (!open_record(node, login_record(state, DEFINITION_AUTHORITY, RECORD), arena, authority)) {
        Change change = change_begin(node);
        bool ok = publish(&change, arena, &local, authority, err);
        change_end(&change);
        if (!ok)
            return false;
    }
    return (str_equals(local.certificate, authority->certificate) &&
            str_equals(local.key, authority->key)) ||
           save_local(node, authority, err);
}

static void add_name(StrMap *names, Str name, Arena *arena)
{
    if (name.len && !str_is(name, "0.0.0.0") && !str_is(name, "::") && name.ptr[0] != '[')
        str_map_entry(arena, names, arena_copy_str(arena, name));
}

static void add_addresses(StrMap *names, Arena *arena)
{
    struct ifaddrs *all;
    if (getifaddrs(&all) != 0)
        return;
    for (const struct ifaddrs *one = all; one; one = one->ifa_next) {
        char text[NI_MAXHOST];
        int family = one->ifa_addr ? one->ifa_addr->sa_family : AF_UNSPEC;
        socklen_t size =
            family == AF_INET ? sizeof(struct sockaddr_in) : sizeof(struct sockaddr_in6);
        if ((family == AF_INET || family == AF_INET6) &&
            getnameinfo(one->ifa_addr, size, text, sizeof text, NULL, 0, NI_NUMERICHOST) == 0)
            add_name(names, (Str){text, strcspn(text, "%")}, arena);
    }
    freeifaddrs(all);
}

static StrList names_of_machine(const Settings *settings, Arena *arena)
{
    StrMap names = {0};
    char host[HOST_NAME_MAX + 1] = "";
    gethostname(host, HOST_NAME_MAX);
    const Str known[] = {STR("localhost"),
                         STR("127.0.0.1"),
                         STR("::1"),
                         str_from(host),
                         setting_str(&setting_network_host, settings),
                         setting_str(&setting_http_publish_host, settings),
                         setting_str(&setting_transport_publish_host, settings)};
    for (size_t i = 0; i < COUNT_OF(known); i++)
        add_name(&names, known[i], arena);
    StrList further = setting_list(&setting_http_tls_names, settings, arena);
    VEC_FOR_EACH(name, &further)
        add_name(&names, *name, arena);
    add_addresses(&names, arena);
    StrList list = {arena_array(arena, Str, names.len), 0};
    VEC_FOR_EACH(entry, &names)
        list.items[list.len++] = entry->key;
    return list;
}

/* The authority is sent along, for clients that know it only by its fingerprint. */
static bool issue(Node *node, Arena *scratch, RestCertificate *loaded, Error *err)
{
    TlsIdentity authority, *own = &loaded->identity;
    if (!find_authority(node, scratch, &authority, err) ||
        !tls_make_identity(&authority, "Trawl", names_of_machine(&node->settings, scratch),
                           node->arena, own, err))
        return false;
    own->certificate = arena_format(node->arena, "%.*s%.*s", STR_ARG(own->certificate),
                                    STR_ARG(authority.certificate));
    loaded->authority_path =
        str_from(private_file_path(node->data_path, CERTIFICATE_FILE, node->arena));
    return tls_check_identity(own, authority.certificate, err) &&
           tls_fingerprint(authority.certificate, node->arena, &loaded->fingerprint, err);
}

bool rest_certificate_load(Node *node, RestCertificate *loaded, Error *err)
{
    *loaded = (RestCertificate){0};
    if (setting_str(&setting_http_tls_certificate, &node->settings).len)
        return load_configured(node, &loaded->identity, err);
    Arena *scratch = arena_create(NULL);
    bool ok = issue(node, scratch, loaded, err);
    arena_free(scratch);
    return ok;
}
