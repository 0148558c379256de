#include "node/remote/settings.h"
#include "http/url.h"
#include <glib.h>
#include <stdlib.h>

#define PREFIX "cluster.remote."
#define OF_ALIAS(option) PREFIX "*." option

enum { MAX_REMOTES = 256, MAX_SOCKETS = 1024, MAX_PORT = 65535 };

const Setting setting_remote_mode = {.name = OF_ALIAS("mode"),
                                     .fallback = "sniff",
                                     .choices = "sniff,proxy",
                                     .flags = SETTING_DYNAMIC};
const Setting setting_remote_seeds = {
    .name = OF_ALIAS("seeds"), .type = SETTING_LIST, .flags = SETTING_DYNAMIC};
const Setting setting_remote_node_connections = {.name = OF_ALIAS("node_connections"),
                                                 .type = SETTING_INT,
                                                 .min = 1,
                                                 .max = REMOTE_MAX_GATEWAYS,
                                                 .flags = SETTING_DYNAMIC};
const Setting setting_remote_proxy_address = {.name = OF_ALIAS("proxy_address"),
                                              .flags = SETTING_DYNAMIC};
const Setting setting_remote_proxy_sockets = {.name = OF_ALIAS("proxy_socket_connections"),
                                              .type = SETTING_INT,
                                              .fallback = "18",
                                              .min = 1,
                                              .max = MAX_SOCKETS,
                                              .flags = SETTING_DYNAMIC};
const Setting setting_remote_skip_unavailable = {.name = OF_ALIAS("skip_unavailable"),
                                                 .type = SETTING_BOOL,
                                                 .fallback = "true",
                                                 .flags = SETTING_DYNAMIC};
const Setting setting_remote_deadline = {.name = OF_ALIAS("deadline"),
                                         .type = SETTING_MILLIS,
                                         .fallback = "-1",
                                         .min = -1,
                                         .max = INT32_MAX,
                                         .flags = SETTING_DYNAMIC};
const Setting setting_remote_compress = {.name = OF_ALIAS("transport.compress"),
                                         .fallback = "auto",
                                         .choices = "auto,true,false",
                                         .flags = SETTING_DYNAMIC};
/* Not dynamic: whoever could name a file, and an authority, could have that file sent to them. */
const Setting setting_remote_credentials = {.name = OF_ALIAS("credentials_file")};
const Setting setting_remote_authorities = {.name = OF_ALIAS("ssl.certificate_authorities")};
const Setting setting_remote_verification = {.name = OF_ALIAS("ssl.verification_mode"),
                                             .fallback = "certificate",
                                             .choices = "certificate,full"};
const Setting setting_remote_default_connections = {.name = PREFIX "connections_per_cluster",
                                                    .type = SETTING_INT,
                                                    .fallback = "3",
                                                    .min = 1,
                                                    .max = REMOTE_MAX_GATEWAYS};
const Setting setting_remote_connect_timeout = {.name = PREFIX "initial_connect_timeout",
                                                .type = SETTING_MILLIS,
                                                .fallback = "30s",
                                                .min = 1,
                                                .max = INT32_MAX};

static const Setting *const alias_rows[] = {
    &setting_remote_mode,          &setting_remote_seeds,         &setting_remote_node_connections,
    &setting_remote_proxy_address, &setting_remote_proxy_sockets, &setting_remote_skip_unavailable,
    &setting_remote_deadline,      &setting_remote_compress,      &setting_remote_credentials,
    &setting_remote_authorities,   &setting_remote_verification,
};

/* The settings of one alias. */
typedef struct Group {
    const Settings *settings;
    Str alias;
    Arena *arena;
} Group;

static Str option_of(const Setting *row)
{
    return str_from(row->name + strlen(OF_ALIAS("")));
}

static const Setting *own(Group group, const Setting *row)
{
    Setting *setting = arena_copy(group.arena, row, sizeof *row);
    setting->name =
        arena_format(group.arena, PREFIX "%.*s.%s", STR_ARG(group.alias), option_of(row).ptr).ptr;
    return setting;
}

static Str text_of(Group group, const Setting *row)
{
    return setting_str(own(group, row), group.settings);
}

static int64_t number_of(Group group, const Setting *row)
{
    return setting_int(own(group, row), group.settings);
}

static bool is_given(Group group, const Setting *row)
{
    const SettingEntry *entry = settings_find(group.settings, str_from(own(group, row)->name));
    return entry && entry->value.len;
}

/* Empty for a name that is not of one alias. */
static Str alias_in(Str name)
{
    if (!str_starts_with(name, STR(PREFIX)))
        return STR_NONE;
    VEC_FOR_EACH(row, &((SettingTable){alias_rows, COUNT_OF(alias_rows)}))
        if (str_matches_glob(name, str_from((*row)->name)))
            return str_slice(name, strlen(PREFIX), name.len - option_of(*row).len - 1);
    return STR_NONE;
}

bool remote_settings_are_among(const Settings *settings)
{
    VEC_FOR_EACH(entry, settings)
        if (str_starts_with(entry->name, STR(PREFIX)))
            return true;
    return false;
}

static RemoteWay read_way(Group group)
{
    RemoteWay way = {.is_proxy = str_is(text_of(group, &setting_remote_mode), "proxy"),
                     .gateways = 1,
                     .sockets = (unsigned)number_of(group, &setting_remote_proxy_sockets)};
    const Setting *row = way.is_proxy ? &setting_remote_proxy_address : &setting_remote_seeds;
    way.addresses = setting_list(own(group, row), group.settings, group.arena);
    if (!way.is_proxy)
        way.gateways =
            (unsigned)(is_given(group, &setting_remote_node_connections)
                           ? number_of(group, &setting_remote_node_connections)
                           : setting_int(&setting_remote_default_connections, group.settings));
    return way;
}

static RemoteConfig read_config(Group group)
{
    Str compress = text_of(group, &setting_remote_compress);
    return (RemoteConfig){
        .alias = group.alias,
        .way = read_way(group),
        .skip_unavailable = str_is(text_of(group, &setting_remote_skip_unavailable), "true"),
        .deadline_millis = MAX(number_of(group, &setting_remote_deadline), 0),
        .compression = str_is(compress, "true")    ? COMPRESS_ALWAYS
                       : str_is(compress, "false") ? COMPRESS_NEVER
                                                   : COMPRESS_IF_SLOW,
        .credentials_path = text_of(group, &setting_remote_credentials),
        .authorities_path = text_of(group, &setting_remote_authorities),
        .verifies_host = str_is(text_of(group, &setting_remote_verification), "full"),
    };
}

RemoteConfigs remote_configs_read(const Settings *settings, Arena *arena)
{
    RemoteConfigs configs = {0};
    VEC_FOR_EACH(entry, settings) {
        Str alias = alias_in(entry->name);
        if (alias.ptr && !(configs.len && str_equals(configs.items[configs.len - 1].alias, alias)))
            vec_push(arena, &configs, read_config((Group){settings, alias, arena}));
    }
    if (configs.len)
        qsort(configs.items, configs.len, sizeof *configs.items, str_compare_indirect);
    return configs;
}

static bool has_only(Str text, const char *punctuation)
{
    return text.len > 0 && str_is_alnum_or(text, punctuation);
}

bool remote_address_parse(Str address, Str *host, int *port)
{
    size_t colon = str_find_last(address, ':');
    int64_t number;
    if (colon == STR_NOT_FOUND || !str_to_int64(str_skip(address, colon + 1), &number) ||
        number < 1 || number > MAX_PORT)
        return false;
    *port = (int)number;
    *host = str_slice(address, 0, colon);
    if (!str_starts_with(*host, STR("[")) || !str_ends_with(*host, STR("]")))
        return has_only(*host, "._-");
    *host = str_slice(*host, 1, host->len - 1);
    return has_only(*host, ".:");
}

static bool check_mode(Group group, const RemoteWay *way, Error *err)
{
    static const Setting *const foreign[2][2] = {
        {&setting_remote_proxy_address, &setting_remote_proxy_sockets},
        {&setting_remote_seeds, &setting_remote_node_connections}};
    static const char *const modes[] = {"SNIFF", "PROXY"};
    for (size_t i = 0; i < COUNT_OF(foreign[0]); i++)
        if (is_given(group, foreign[way->is_proxy][i]))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Setting \"%s\" cannot be used with the configured \"%s\" "
                             "[required=%s, configured=%s]",
                             own(group, foreign[way->is_proxy][i])->name,
                             own(group, &setting_remote_mode)->name, modes[!way->is_proxy],
                             modes[way->is_proxy]);
    return true;
}

static bool check_addresses(Group group, const RemoteConfig *config, Error *err)
{
    const RemoteWay *way = &config->way;
    const char *name =
        own(group, way->is_proxy ? &setting_remote_proxy_address : &setting_remote_seeds)->name;
    size_t most = way->is_proxy ? 1 : REMOTE_MAX_SEEDS;
    if (way->addresses.len > most)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] may have at most [%zu] addresses", name,
                         most);
    VEC_FOR_EACH(address, &way->addresses) {
        Str host;
        int port;
        if (!remote_address_parse(*address, &host, &port))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%s] takes the HOST:PORT of a transport port, not [%.*s]", name,
                             STR_ARG(*address));
        if (!url_host_is_loopback(host) && config->credentials_path.len == 0)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "cannot call [%.*s]: off loopback a remote cluster needs TLS and a "
                             "credential. Start every node with [%s] and [%s]",
                             STR_ARG(*address), own(group, &setting_remote_authorities)->name,
                             own(group, &setting_remote_credentials)->name);
    }
    return true;
}

static bool check_config(Group group, const RemoteConfig *config, Error *err)
{
    if (!has_only(group.alias, "_-") || str_starts_with(group.alias, STR("-")))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[%.*s] is no alias for a remote cluster: use letters, digits, '_' and "
                         "'-', and no '-' first",
                         STR_ARG(group.alias));
    if (!config->credentials_path.len != !config->authorities_path.len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "[%s] and [%s] must be given together",
                         own(group, &setting_remote_credentials)->name,
                         own(group, &setting_remote_authorities)->name);
    if (config->way.addresses.len == 0 && is_given(group, &setting_remote_skip_unavailable))
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "Cannot configure setting [%s] if remote cluster is not enabled.",
                         own(group, &setting_remote_skip_unavailable)->name);
    return check_mode(group, &config->way, err) && check_addresses(group, config, err);
}

bool remote_settings_check(const Settings *settings, Arena *arena, Error *err)
{
    RemoteConfigs configs = remote_configs_read(settings, arena);
    if (configs.len > MAX_REMOTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "there may be at most [%d] remote clusters",
                         MAX_REMOTES);
    VEC_FOR_EACH(config, &configs)
        if (!check_config((Group){settings, config->alias, arena}, config, err))
            return false;
    return true;
}
