#include "base/vec.h"
#include "ingest/processors/parse/separator.h"

typedef struct KeyFilter {
    bool is_given;
    StrMap keys;
} KeyFilter;

typedef struct KeyValue {
    TextTemplate field, target;
    const Regex *field_split, *value_split;
    const Regex *key_edges, *value_edges; /* What is trimmed. NULL for nothing. */
    KeyFilter included, excluded;
    Str prefix;
    bool ignore_missing, strip_brackets;
} KeyValue;

static bool read_filter(KeyFilter *filter, const Json *options, const char *name, Arena *arena,
                        Error *err)
{
    StrList keys = {0};
    filter->is_given = json_get(options, name) != NULL;
    if (!ingest_option_strings(options, name, &keys, arena, err))
        return false;
    VEC_FOR_EACH(key, &keys)
        str_map_put(arena, &filter->keys, *key, filter);
    return true;
}

/* The option is the inside of a character class. Looking behind keeps a long run in the middle of a
 * text from being scanned once for each of its characters. */
static bool read_edges(const Regex **edges, const Json *options, const char *name, Arena *arena,
                       Error *err)
{
    Str set = STR_NONE;
    if (!ingest_option_string(options, name, &set, err))
        return false;
    if (set.len == 0)
        return true;
    Str pattern = arena_format(arena, "\\A[%.*s]++|(?<![%.*s])[%.*s]++\\z", STR_ARG(set),
                               STR_ARG(set), STR_ARG(set));
    return (*edges = pattern_compile(arena, pattern, 0, err)) ||
           error_wrap(err, ERR_PARSE, "[%s] is not a valid set of characters", name);
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    KeyValue *kv = config;
    return ingest_option_template(options, "field", &kv->field, arena, err) &&
           (!json_get(options, "target_field") ||
            ingest_option_template(options, "target_field", &kv->target, arena, err)) &&
           ingest_option_regex(options, "field_split", &kv->field_split, arena, err) &&
           ingest_option_regex(options, "value_split", &kv->value_split, arena, err) &&
           read_edges(&kv->key_edges, options, "trim_key", arena, err) &&
           read_edges(&kv->value_edges, options, "trim_value", arena, err) &&
           read_filter(&kv->included, options, "include_keys", arena, err) &&
           read_filter(&kv->excluded, options, "exclude_keys", arena, err) &&
           ingest_option_string(options, "prefix", &kv->prefix, err) &&
           ingest_option_bool(options, "ignore_missing", &kv->ignore_missing, err) &&
           ingest_option_bool(options, "strip_brackets", &kv->strip_brackets, err);
}

static bool trim(IngestRun *run, const Regex *edges, Str *text, Error *err)
{
    if (!edges)
        return true;
    RegexMatcher *matcher = pattern_matcher(run->arena, edges);
    RegexOutcome outcome;
    regex_begin(matcher, *text);
    while ((outcome = regex_find(matcher, err)) == REGEX_MATCH) {
        Str edge = regex_group(matcher, 0);
        size_t len = MIN(edge.len, text->len);
        *text = edge.ptr == text->ptr ? str_skip(*text, len) : str_slice(*text, 0, text->len - len);
    }
    return script_host_spend(run->doc->values, regex_steps(matcher), err) &&
           outcome != REGEX_FAILED;
}

static Str strip_brackets(Str text)
{
    if (text.len && str_find(STR("([<\"'"), text.ptr[0]) != STR_NOT_FOUND)
        text = str_skip(text, 1);
    if (text.len && str_find(STR(")]>\"'"), text.ptr[text.len - 1]) != STR_NOT_FOUND)
        text.len--;
    return text;
}

static Str path_of(Arena *arena, Str target, Str prefix, Str key)
{
    if (target.len + prefix.len == 0)
        return key;
    const Str parts[] = {target, target.len ? STR(".") : STR_NONE, prefix, key};
    char *path = arena_alloc_raw(arena, target.len + 1 + prefix.len + key.len), *at = path;
    for (size_t i = 0; i < COUNT_OF(parts); i++)
        at = parts[i].len ? mempcpy(at, parts[i].ptr, parts[i].len) : at;
    return (Str){path, (size_t)(at - path)};
}

/* A key that comes again makes a list. */
static bool add_value(IngestDoc *doc, Str path, ScriptValue value, Error *err)
{
    ScriptValue *present = ingest_find(doc, path);
    if (!present)
        return ingest_set(doc, path, value, err);
    if (present->type != SCRIPT_LIST)
        *present = script_new_list(doc->values, present, 1);
    script_list_add(doc->values, *present, value);
    return true;
}

static bool add_pair(const KeyValue *kv, IngestRun *run, Str target, const ScriptValue *pair,
                     Error *err)
{
    Str key = script_str(pair[0]), value = script_str(pair[1]);
    if (!trim(run, kv->key_edges, &key, err))
        return false;
    if ((kv->included.is_given && !str_map_get(&kv->included.keys, key)) ||
        str_map_get(&kv->excluded.keys, key))
        return true;
    if (kv->strip_brackets)
        value = strip_brackets(value);
    return trim(run, kv->value_edges, &value, err) &&
           add_value(run->doc, path_of(run->doc->scratch, target, kv->prefix, key),
                     script_string(value), err);
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const KeyValue *kv = config;
    IngestDoc *doc = run->doc;
    Str path, target;
    ScriptValue source, pieces, pair;
    if (!text_template_render(&kv->field, doc, &path, err) ||
        !text_template_render(&kv->target, doc, &target, err) ||
        !ingest_read_as(doc, path, SCRIPT_STRING, kv->ignore_missing, &source, err))
        return false;
    if (source.type == SCRIPT_NULL)
        return true;
    if (!split_text(run, kv->field_split, script_str(source), SPLIT_TRIMMED, &pieces, err))
        return false;
    VEC_FOR_EACH(piece, pieces.list) {
        if (!task_check(doc->task, err) ||
            !split_text(run, kv->value_split, script_str(*piece), SPLIT_ONCE, &pair, err))
            return false;
        if (pair.list->len != 2)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "field [%.*s] does not contain value_split [%.*s]", STR_ARG(path),
                             STR_ARG(regex_pattern(kv->value_split)));
        if (!add_pair(kv, run, target, pair.list->items, err))
            return false;
    }
    return true;
}

const ProcessorType kv_processor = {
    "kv",
    FIELD_OPTIONS " field_split value_split include_keys exclude_keys prefix trim_key trim_value "
                  "strip_brackets",
    sizeof(KeyValue), compile, apply};
