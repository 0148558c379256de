#include "node/transport/credentials.h"
#include "base/file.h"
#include "base/random.h"
#include "base/vec.h"
#include "node/transport/settings.h"
#include "security/secret_file.h"
#include <sys/stat.h>

enum { AUTHORITY, CERTIFICATE, KEY, SECRET, PART_COUNT };
enum { SHORTEST_SECRET = 16, LONGEST_SECRET = 1024 };

static const struct {
    const char *file;
    const Setting *setting;
} parts[PART_COUNT] = {
    [AUTHORITY] = {"ca.crt", &setting_transport_ssl_authority},
    [CERTIFICATE] = {"node.crt", &setting_transport_ssl_certificate},
    [KEY] = {"node.key", &setting_transport_ssl_key},
    [SECRET] = {"secret", &setting_transport_ssl_secret},
};

static const char *path_in(Str folder, size_t part, Arena *arena)
{
    return arena_format(arena, "%.*s/%s", STR_ARG(folder), parts[part].file).ptr;
}

static bool read_part(const Settings *settings, size_t part, Arena *arena, Str *text, Error *err)
{
    Str folder = setting_str(&setting_transport_ssl_directory, settings);
    Str own = setting_str(parts[part].setting, settings);
    if (own.len == 0 && folder.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "TLS between nodes also needs [%s], or [%s] with a file [%s]",
                         parts[part].setting->name, setting_transport_ssl_directory.name,
                         parts[part].file);
    return secret_file_read(own.len ? own : str_from(path_in(folder, part, arena)), arena, text,
                            err);
}

/* It goes into a header as it is. */
static bool check_secret(Str secret, const char *what, Error *err)
{
    bool ok = secret.len >= SHORTEST_SECRET && secret.len <= LONGEST_SECRET;
    for (size_t i = 0; i < secret.len; i++)
        ok &= secret.ptr[i] > ' ' && secret.ptr[i] <= '~';
    return ok || error_set(err, ERR_ILLEGAL_ARGUMENT,
                           "%s must be one line of %d to %d ASCII characters, with no spaces", what,
                           SHORTEST_SECRET, LONGEST_SECRET);
}

static bool load_remote_secrets(const Settings *settings, Arena *arena, Credentials *credentials,
                                Error *err)
{
    Str path = setting_str(&setting_transport_ssl_remote_secrets, settings), text = STR_NONE;
    if (path.len && !secret_file_read(path, arena, &text, err))
        return false;
    credentials->remote_secrets = arena_split(arena, text, '\n');
    VEC_FOR_EACH(secret, &credentials->remote_secrets) {
        if (!check_secret(*secret, "each secret for other clusters", err))
            return false;
        if (str_equals(*secret, credentials->secret))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%s] holds the cluster's own secret, which permits writing too",
                             setting_transport_ssl_remote_secrets.name);
    }
    return true;
}

bool credentials_load_remote(Str authority_path, Str secret_path, Arena *arena,
                             Credentials *credentials, Error *err)
{
    *credentials = (Credentials){0};
    if (!secret_file_read(authority_path, arena, &credentials->authority, err) ||
        !secret_file_read(secret_path, arena, &credentials->secret, err))
        return false;
    credentials->secret = str_trim(credentials->secret);
    return check_secret(credentials->secret, "the secret", err) &&
           (credentials->authority.len ||
            error_set(err, ERR_ILLEGAL_ARGUMENT, "[%.*s] is empty", STR_ARG(authority_path)));
}

bool credentials_load(const Settings *settings, Arena *arena, Credentials *credentials, Error *err)
{
    *credentials = (Credentials){0};
    bool wanted = false;
    for (size_t i = 0; i < settings->len; i++)
        wanted |= str_starts_with(settings->items[i].name, STR("transport.ssl."));
    if (!wanted)
        return true;
    Str texts[PART_COUNT];
    for (size_t part = 0; part < PART_COUNT; part++)
        if (!read_part(settings, part, arena, &texts[part], err))
            return false;
    *credentials = (Credentials){
        .authority = texts[AUTHORITY],
        .verifies_host = str_is(setting_str(&setting_transport_ssl_verification, settings), "full"),
        .identity = {texts[CERTIFICATE], texts[KEY]},
        .secret = str_trim(texts[SECRET]),
    };
    return (check_secret(credentials->secret, "the cluster's secret", err) &&
            load_remote_secrets(settings, arena, credentials, err) &&
            tls_check_identity(&credentials->identity, credentials->authority, err)) ||
           error_set(err, err->kind, "[transport.ssl]: %s", err->reason);
}

/* The authority's key is thrown away, so nothing else can ever be signed with it. */
static bool make_parts(Arena *arena, Str texts[PART_COUNT], Error *err)
{
    TlsIdentity authority, node;
    if (!tls_make_authority("Trawl cluster authority", arena, &authority, err) ||
        !tls_make_identity(&authority, "Trawl node", (StrList){0}, arena, &node, err))
        return false;
    char halves[2][UUID_LEN + 1];
    random_uuid(halves[0]);
    random_uuid(halves[1]);
    texts[AUTHORITY] = authority.certificate;
    texts[CERTIFICATE] = node.certificate;
    texts[KEY] = node.key;
    texts[SECRET] = arena_format(arena, "%s%s\n", halves[0], halves[1]);
    return true;
}

static bool write_parts(const char *folder, const Str texts[PART_COUNT], Arena *arena, Error *err)
{
    const char *paths[PART_COUNT];
    for (size_t part = 0; part < PART_COUNT; part++) {
        paths[part] = path_in(str_from(folder), part, arena);
        bool exists;
        if (!file_exists(paths[part], &exists, err))
            return false;
        if (exists)
            return error_set(err, ERR_ALREADY_EXISTS,
                             "[%s] exists, and a cluster may rely on it: name another folder",
                             paths[part]);
    }
    mode_t usual = umask(S_IRWXG | S_IRWXO);
    bool ok = folder_create(folder, err);
    for (size_t part = 0; ok && part < PART_COUNT; part++)
        ok = file_replace(paths[part], texts[part], err);
    umask(usual);
    return ok;
}

bool credentials_create(const char *folder, Error *err)
{
    Arena *arena = arena_create(NULL);
    Str texts[PART_COUNT];
    bool ok = make_parts(arena, texts, err) && write_parts(folder, texts, arena, err);
    arena_free(arena);
    return ok;
}
