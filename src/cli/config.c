#include "cli/config.h"
#include "base/file.h"
#include "cluster/store/etcd/etcd_store.h"
#include "node/settings.h"
#include "json/json.h"
#include <yaml.h>

enum { MAX_DEPTH = 32, MAX_KEYS = 100000 }; /* An alias can repeat or contain itself. */

typedef struct Config {
    const char *path;
    yaml_document_t document;
    size_t key_count;
    Arena *arena;
    Settings *settings;
    Error *err;
} Config;

static bool fail(const Config *config, const yaml_node_t *node, const char *problem, Str name)
{
    return error_set(config->err, ERR_PARSE, "%s:%zu: %s%s%.*s", config->path,
                     node->start_mark.line + 1, problem, name.len ? ": " : "", STR_ARG(name));
}

static Str text_of(const yaml_node_t *scalar)
{
    return (Str){(const char *)scalar->data.scalar.value, scalar->data.scalar.length};
}

static bool is_null(const yaml_node_t *node)
{
    return node->type == YAML_SCALAR_NODE && node->data.scalar.style == YAML_PLAIN_SCALAR_STYLE &&
           (text_of(node).len == 0 || str_is(text_of(node), "~") || str_is(text_of(node), "null"));
}

static bool read_list(Config *config, const yaml_node_t *node, SettingEntry *entry)
{
    const yaml_node_item_t *at = node->data.sequence.items.start;
    entry->list.items = arena_array(config->arena, Str, node->data.sequence.items.top - at);
    for (; at < node->data.sequence.items.top; at++) {
        const yaml_node_t *item = yaml_document_get_node(&config->document, *at);
        if (item->type != YAML_SCALAR_NODE)
            return fail(config, item, "a list may hold only plain values", entry->name);
        entry->list.items[entry->list.len++] = text_of(item);
    }
    return true;
}

static bool read_setting(Config *config, const yaml_node_t *key, const yaml_node_t *value, Str name)
{
    if (settings_find(config->settings, name))
        return fail(config, key, "this setting is given twice", name);
    if (is_null(value))
        return fail(config, key, "this setting has no value", name);
    SettingEntry entry = {.name = name};
    if (value->type == YAML_SCALAR_NODE)
        entry.value = text_of(value);
    else if (!read_list(config, value, &entry))
        return false;
    settings_put_entry(config->arena, config->settings, &entry);
    return true;
}

static bool read_mapping(Config *config, const yaml_node_t *node, Str prefix, unsigned depth)
{
    if (node->type != YAML_MAPPING_NODE)
        return fail(config, node, "expected settings in the form `name: value`", STR_NONE);
    for (const yaml_node_pair_t *pair = node->data.mapping.pairs.start;
         pair < node->data.mapping.pairs.top; pair++) {
        const yaml_node_t *key = yaml_document_get_node(&config->document, pair->key);
        const yaml_node_t *value = yaml_document_get_node(&config->document, pair->value);
        if (key->type != YAML_SCALAR_NODE)
            return fail(config, key, "expected the name of a setting", STR_NONE);
        if (depth > MAX_DEPTH || ++config->key_count > MAX_KEYS)
            return fail(config, key, "settings are too many or nested too deeply", STR_NONE);
        Str name = arena_format(config->arena, "%.*s%s%.*s", STR_ARG(prefix), prefix.len ? "." : "",
                                STR_ARG(text_of(key)));
        if (value->type == YAML_MAPPING_NODE ? !read_mapping(config, value, name, depth + 1)
                                             : !read_setting(config, key, value, name))
            return false;
    }
    return true;
}

static bool read_documents(Config *config, yaml_parser_t *parser, Str text)
{
    for (bool ok = true, ended = false; !ended;) {
        if (!yaml_parser_load(parser, &config->document)) {
            size_t line = parser->error == YAML_READER_ERROR
                              ? json_place(text, parser->problem_offset).line
                              : parser->problem_mark.line + 1;
            return error_set(config->err, ERR_PARSE, "%s:%zu: %s", config->path, line,
                             parser->problem ? parser->problem : "not valid YAML");
        }
        const yaml_node_t *root = yaml_document_get_root_node(&config->document);
        ended = !root;
        if (root && !is_null(root))
            ok = read_mapping(config, root, STR_NONE, 0);
        yaml_document_delete(&config->document);
        if (!ok)
            return false;
    }
    return true;
}

static bool config_read(const char *path, Arena *arena, Settings *settings, Error *err)
{
    Config config = {.path = path, .arena = arena, .settings = settings, .err = err};
    Buf text = {0};
    bool ok = file_read_whole(path, &text, err);
    if (ok) {
        yaml_parser_t parser;
        yaml_parser_initialize(&parser);
        yaml_parser_set_input_string(&parser, (const unsigned char *)text.data, text.len);
        ok = read_documents(&config, &parser, buf_str(&text));
        yaml_parser_delete(&parser);
    }
    buf_free(&text);
    return ok;
}

static const struct {
    const char *flag;
    const Setting *setting;
} flag_settings[] = {
    {"data", &setting_path_data},
    {"host", &setting_network_host},
    {"port", &setting_http_port},
    {"transport-port", &setting_transport_port},
    {"cluster-name", &setting_cluster_name},
    {"node-name", &setting_node_name},
    {"etcd", &setting_etcd_endpoints},
};

static bool apply_option(Arena *arena, const GivenOption *option, Settings *settings, Error *err)
{
    Str value = str_from(option->value), name = STR_NONE;
    if (strcmp(option->name, "E") == 0 && (str_find(value, '=') == STR_NOT_FOUND ||
                                           !str_split_next(&value, '=', &name) || name.len == 0))
        return error_set(err, ERR_VALIDATION, "-E takes SETTING=VALUE, not [%s]", option->value);
    for (size_t i = 0; i < COUNT_OF(flag_settings); i++)
        if (strcmp(option->name, flag_settings[i].flag) == 0)
            name = str_from(flag_settings[i].setting->name);
    if (name.len)
        settings_put(arena, settings, name, value);
    return true;
}

bool config_gather(const Arguments *arguments, Settings *settings, Error *err)
{
    const char *config = arguments_get(arguments, "config");
    if (config && !config_read(config, arguments->arena, settings, err))
        return false;
    VEC_FOR_EACH(option, &arguments->options)
        if (!apply_option(arguments->arena, option, settings, err))
            return false;
    /* So that many servers start side by side with --port alone. A single node opens no
     * transport port unless it is given one. */
    Str transport_port = str_from(setting_transport_port.name);
    if (arguments_get(arguments, "port") &&
        settings_find(settings, str_from(setting_etcd_endpoints.name)) &&
        !settings_find(settings, transport_port))
        settings_put(arguments->arena, settings, transport_port, STR("0"));
    return true;
}
