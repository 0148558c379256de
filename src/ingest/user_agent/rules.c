#include "ingest/user_agent/rules.h"
#include "base/file.h"
#include <pthread.h>
#include <yaml.h>

#define RULES_PATH "/usr/share/uap-core/regexes.yaml"

static const struct {
    const char *list, *replacements[AGENT_PARTS];
} keys[AGENT_ASPECTS] = {
    {"user_agent_parsers",
     {"family_replacement", "v1_replacement", "v2_replacement", "v3_replacement"}},
    {"os_parsers",
     {"os_replacement", "os_v1_replacement", "os_v2_replacement", "os_v3_replacement",
      "os_v4_replacement"}},
    {"device_parsers", {"device_replacement"}},
};

static Str text_of(const yaml_node_t *node)
{
    if (!node || node->type != YAML_SCALAR_NODE)
        return STR_NONE;
    return (Str){(const char *)node->data.scalar.value, node->data.scalar.length};
}

static const yaml_node_t *member(yaml_document_t *document, const yaml_node_t *map, const char *key)
{
    if (!key || !map || map->type != YAML_MAPPING_NODE)
        return NULL;
    for (const yaml_node_pair_t *pair = map->data.mapping.pairs.start;
         pair < map->data.mapping.pairs.top; pair++)
        if (str_is(text_of(yaml_document_get_node(document, pair->key)), key))
            return yaml_document_get_node(document, pair->value);
    return NULL;
}

static bool read_list(yaml_document_t *document, AgentAspect aspect, Arena *arena,
                      AgentRules *rules, Error *err)
{
    const yaml_node_t *list =
        member(document, yaml_document_get_root_node(document), keys[aspect].list);
    if (!list || list->type != YAML_SEQUENCE_NODE)
        return error_set(err, ERR_PARSE, "there is no list [%s]", keys[aspect].list);
    for (const yaml_node_item_t *at = list->data.sequence.items.start;
         at < list->data.sequence.items.top; at++) {
        const yaml_node_t *item = yaml_document_get_node(document, *at);
        Str pattern = arena_copy_str(arena, text_of(member(document, item, "regex")));
        if (pattern.len == 0)
            return error_set(err, ERR_PARSE, "line %zu has no [regex]", item->start_mark.line + 1);
        bool folds = str_is(text_of(member(document, item, "regex_flag")), "i");
        AgentRule rule = {.regex = regex_compile(arena, pattern,
                                                 REGEX_QUICK | (folds ? REGEX_CASE_INSENSITIVE : 0),
                                                 err)};
        if (!rule.regex)
            return false;
        for (size_t i = 0; i < AGENT_PARTS; i++)
            rule.replacements[i] = arena_copy_str(
                arena, text_of(member(document, item, keys[aspect].replacements[i])));
        vec_push(arena, &rules->of[aspect], rule);
    }
    return true;
}

static bool parse(Str text, Arena *arena, AgentRules *rules, Error *err)
{
    yaml_parser_t parser;
    yaml_document_t document;
    yaml_parser_initialize(&parser);
    yaml_parser_set_input_string(&parser, (const unsigned char *)text.ptr, text.len);
    bool ok = yaml_parser_load(&parser, &document);
    if (ok) {
        for (AgentAspect aspect = 0; ok && aspect < AGENT_ASPECTS; aspect++)
            ok = read_list(&document, aspect, arena, rules, err);
        yaml_document_delete(&document);
    } else {
        error_set(err, ERR_PARSE, "line %zu is not valid YAML", parser.problem_mark.line + 1);
    }
    yaml_parser_delete(&parser);
    return ok;
}

static const AgentRules *load(Error *err)
{
    Arena *arena = arena_create(NULL);
    AgentRules *rules = arena_new(arena, AgentRules);
    Buf text = {0};
    bool ok = file_read_whole(RULES_PATH, &text, err) &&
              parse(text.len ? buf_str(&text) : STR(""), arena, rules, err);
    buf_free(&text);
    if (ok)
        return rules;
    arena_free(arena);
    error_wrap(err, ERR_ILLEGAL_ARGUMENT,
               "[user_agent] needs the package uap-core on each node, for " RULES_PATH ": %s",
               err->reason);
    return NULL;
}

const AgentRules *agent_rules(Error *err)
{
    static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
    static const AgentRules *loaded;
    pthread_mutex_lock(&lock);
    const AgentRules *rules = loaded = loaded ? loaded : load(err);
    pthread_mutex_unlock(&lock);
    return rules;
}
