#include "cli/sync/origin.h"
#include <glib.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

/* Which field each part of an address sets. */
typedef struct Scheme {
    const char *name, *service_type;
    const char *host, *path, *user, *password;
    const char *password_variable;
    int port;
} Scheme;

static const Scheme schemes[] = {
    {"postgresql", "postgresql", "host", "database", "username", "password", "PGPASSWORD", 5432},
    {"postgres", "postgresql", "host", "database", "username", "password", "PGPASSWORD", 5432},
    {"mysql", "mysql", "host", "database", "user", "password", "MYSQL_PWD", 3306},
    {"mariadb", "mysql", "host", "database", "user", "password", "MYSQL_PWD", 3306},
    {"s3", "s3", "buckets", NULL, "aws_access_key_id", "aws_secret_access_key",
     "AWS_SECRET_ACCESS_KEY", 0},
};

static const char *const s3_variables[][2] = {
    {"aws_access_key_id", "AWS_ACCESS_KEY_ID"},
    {"aws_session_token", "AWS_SESSION_TOKEN"},
    {"endpoint", "AWS_ENDPOINT_URL"},
    {"region", "AWS_REGION"},
};

/* Options that are short for `--set`. */
static const char *const field_options[] = {"pattern", "tables", "schema", "endpoint", "region"};

static void set(Origin *origin, Arena *arena, const char *field, const char *value)
{
    if (value)
        str_map_put(arena, &origin->values, str_from(field),
                    (char *)arena_copy_str(arena, str_from(value)).ptr);
}

static const char *variable(const char *name)
{
    const char *value = getenv(name);
    return value && *value ? value : NULL;
}

static bool set_type(Origin *origin, const char *name, Error *err)
{
    origin->type = source_type_find(str_from(name));
    return origin->type || error_set(err, ERR_VALIDATION, "there is no source [%s]", name);
}

static bool parse_path(Origin *origin, const char *path, Arena *arena, Error *err)
{
    struct stat status;
    if (stat(path, &status) != 0)
        return error_from_errno(err, "cannot find [%s]", path);
    /* The server has another working folder. */
    char *absolute = g_canonicalize_filename(path, NULL);
    bool is_folder = S_ISDIR(status.st_mode);
    set(origin, arena, is_folder ? "directory" : "path", absolute);
    g_free(absolute);
    return set_type(origin, is_folder ? "dir" : "sqlite", err);
}

static bool read_url(Origin *origin, GUri *url, Arena *arena, Error *err)
{
    const Scheme *scheme = schemes;
    while (strcmp(scheme->name, g_uri_get_scheme(url)) != 0)
        if (++scheme == schemes + COUNT_OF(schemes))
            return error_set(err, ERR_VALIDATION,
                             "cannot sync from [%s://]; SOURCE is a folder, an SQLite file, "
                             "postgresql://, mysql:// or s3://",
                             g_uri_get_scheme(url));
    const char *host = g_uri_get_host(url), *path = g_uri_get_path(url);
    int port = g_uri_get_port(url);
    path += *path == '/';
    if (g_uri_get_query(url) || g_uri_get_fragment(url))
        return error_set(err, ERR_VALIDATION,
                         "SOURCE takes nothing after ? or #; give other fields with --set");
    if (!scheme->path && (!host || !*host || *path || port >= 0))
        return error_set(err, ERR_VALIDATION,
                         "expected s3://BUCKET; --endpoint names the server, and the connector's "
                         "sync rules can choose a prefix");
    if (scheme->path && (!host || !*host || !*path))
        return error_set(err, ERR_VALIDATION, "expected %s://USER@HOST[:PORT]/DATABASE",
                         scheme->name);
    set(origin, arena, scheme->host, host);
    if (scheme->path) {
        set(origin, arena, scheme->path, path);
        set(origin, arena, "port", arena_format(arena, "%d", port < 0 ? scheme->port : port).ptr);
    }
    for (size_t i = 0; !scheme->path && i < COUNT_OF(s3_variables); i++)
        set(origin, arena, s3_variables[i][0], variable(s3_variables[i][1]));
    set(origin, arena, scheme->user, g_uri_get_user(url));
    set(origin, arena, scheme->password, variable(scheme->password_variable));
    set(origin, arena, scheme->password, g_uri_get_password(url));
    return set_type(origin, scheme->service_type, err);
}

bool origin_parse(Origin *origin, const char *address, Arena *arena, Error *err)
{
    if (!strstr(address, "://"))
        return parse_path(origin, address, arena, err);
    GUri *url = g_uri_parse(address, G_URI_FLAGS_HAS_PASSWORD, NULL);
    if (!url)
        return error_set(err, ERR_VALIDATION,
                         "SOURCE is not a valid URL; in a password, write @ / ? # and %% as %%40 "
                         "%%2F %%3F %%23 and %%25");
    bool ok = read_url(origin, url, arena, err);
    g_uri_unref(url);
    return ok;
}

static bool set_by_name(Origin *origin, Arena *arena, Str field, const char *value, Error *err)
{
    const SourceType *type = origin->type;
    Str known = STR_NONE;
    for (size_t i = 0; i < type->option_count; i++) {
        if (str_is(field, type->options[i].name)) {
            set(origin, arena, type->options[i].name, value);
            return true;
        }
        known =
            arena_format(arena, "%.*s%s%s", STR_ARG(known), i ? ", " : "", type->options[i].name);
    }
    return error_set(err, ERR_VALIDATION, "a [%s] source has no [%.*s]; it has [%s]", type->name,
                     STR_ARG(field), known.ptr);
}

static bool ask_password(Origin *origin, Arena *arena, Error *err)
{
    for (const Scheme *scheme = schemes; scheme < schemes + COUNT_OF(schemes); scheme++) {
        if (strcmp(scheme->service_type, origin->type->name) != 0)
            continue;
        const char *password = getpass(scheme->path ? "Password: " : "Secret access key: ");
        set(origin, arena, scheme->password, password);
        return password || error_from_errno(err, "cannot read a password");
    }
    return error_set(err, ERR_VALIDATION, "a [%s] source has no password", origin->type->name);
}

bool origin_add_options(Origin *origin, const Arguments *arguments, Error *err)
{
    Arena *arena = arguments->arena;
    for (size_t i = 0; i < COUNT_OF(field_options); i++) {
        const char *value = arguments_get(arguments, field_options[i]);
        if (value && !set_by_name(origin, arena, str_from(field_options[i]), value, err))
            return false;
    }
    VEC_FOR_EACH(option, &arguments->options) {
        if (strcmp(option->name, "set") != 0)
            continue;
        const char *equals = strchr(option->value, '=');
        if (!equals)
            return error_set(err, ERR_VALIDATION, "--set takes FIELD=VALUE");
        Str field = {option->value, (size_t)(equals - option->value)};
        if (!set_by_name(origin, arena, field, equals + 1, err))
            return false;
    }
    if (arguments_get(arguments, "ask-password") && !ask_password(origin, arena, err))
        return false;
    VEC_FOR_EACH(entry, &origin->values)
        if (!str_is_utf8(str_from(entry->value)))
            return error_set(err, ERR_VALIDATION, "[%.*s] is not UTF-8", STR_ARG(entry->key));
    return true;
}

void origin_put_values(const Origin *origin, JsonWriter *out)
{
    json_put_object(out, "values");
    VEC_FOR_EACH(entry, &origin->values)
        json_put_text(out, entry->key.ptr, entry->value);
    json_end_object(out);
}
