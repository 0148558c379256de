/* Sends a document to a `destination`, or to the data stream TYPE-DATASET-NAMESPACE. */
#include "base/vec.h"
#include "ingest/field.h"

enum { TYPE, DATASET, NAMESPACE, PART_COUNT, PART_MAX_CHARACTERS = 100 };

static const struct {
    const char *option;
    Str field;
} parts[PART_COUNT] = {{"type", STR_INIT("data_stream.type")},
                       {"dataset", STR_INIT("data_stream.dataset")},
                       {"namespace", STR_INIT("data_stream.namespace")}};

typedef struct Choice {
    Str text;
    bool is_field;
} Choice;

typedef struct Reroute {
    Str destination;
    VEC(Choice) choices[PART_COUNT];
} Reroute;

/* Cuts it short, and replaces what may not stand in that part of a name. */
static Str sanitized(Str text, int part, Arena *arena)
{
    size_t len = 0;
    for (int count = 0; count < PART_MAX_CHARACTERS && len < text.len; count++)
        len += MAX(str_utf8_char_len(str_skip(text, len)), 1);
    char *clean = arena_alloc_raw(arena, len + 1);
    for (size_t i = 0; i < len; i++) {
        char c = text.ptr[i];
        clean[i] = strchr("\\/*?\"<>| ,#:", c) || (c == '-' && part != NAMESPACE) ? (char)'_' : c;
    }
    return (Str){clean, len};
}

static bool read_choice(Str text, int part, Arena *arena, Choice *choice, Error *err)
{
    size_t braces = 0;
    while (2 * braces + 1 < text.len && text.ptr[braces] == '{' &&
           text.ptr[text.len - 1 - braces] == '}')
        braces++;
    *choice = (Choice){str_trim(str_slice(text, braces, text.len - braces)), braces > 0};
    bool ok = choice->is_field ? braces == 2 || braces == 3
                               : str_equals(text, sanitized(text, part, arena));
    for (size_t i = 0; i < choice->text.len; i++) {
        char c = choice->text.ptr[i];
        ok &= c != '{' && c != '}' && (choice->is_field || c < 'A' || c > 'Z');
    }
    return ok ||
           error_set(err, ERR_PARSE, "[%s] '%.*s' is neither one field reference nor a valid name",
                     parts[part].option, STR_ARG(text));
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    Reroute *reroute = config;
    if (!ingest_option_string(options, "destination", &reroute->destination, err))
        return false;
    for (int part = 0; part < PART_COUNT; part++) {
        StrList texts = {0};
        if (!ingest_option_strings(options, parts[part].option, &texts, arena, err))
            return false;
        if (texts.len && reroute->destination.ptr)
            return error_set(err, ERR_PARSE,
                             "[destination] can only be set if type, dataset, and namespace are "
                             "not set");
        Choice choice = {parts[part].field, true};
        if (texts.len == 0)
            vec_push(arena, &reroute->choices[part], choice);
        VEC_FOR_EACH(text, &texts) {
            if (!read_choice(*text, part, arena, &choice, err))
                return false;
            vec_push(arena, &reroute->choices[part], choice);
        }
    }
    return true;
}

/* Shippers send these fields both nested and as one dotted key. */
static ScriptValue *find_either(IngestDoc *doc, Str path)
{
    ScriptValue *nested = ingest_find(doc, path);
    return nested ? nested : script_map_find(doc->values, doc->ctx, path);
}

/* Leaves `name` as it is if no choice gives one. */
static bool choose(const Reroute *reroute, int part, IngestDoc *doc, Str *name, Error *err)
{
    VEC_FOR_EACH(choice, &reroute->choices[part]) {
        if (!choice->is_field) {
            *name = choice->text;
            break;
        }
        const ScriptValue *found = find_either(doc, choice->text);
        if (!found || found->type != SCRIPT_STRING)
            continue;
        ScriptValue value = script_string(sanitized(script_str(*found), part, doc->scratch));
        if (!script_string_apply(doc->values, STRING_TO_LOWER_CASE, &value, err))
            return false;
        *name = script_str(value);
        break;
    }
    return true;
}

static bool split_name(Str index, Str names[PART_COUNT], Error *err)
{
    names[NAMESPACE] = index;
    for (int part = 0; part < NAMESPACE; part++) {
        size_t dash = str_find(names[NAMESPACE], '-');
        if (dash == STR_NOT_FOUND)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "invalid data stream name: [%.*s]; must follow naming scheme "
                             "<type>-<dataset>-<namespace>",
                             STR_ARG(index));
        names[part] = str_slice(names[NAMESPACE], 0, dash);
        names[NAMESPACE] = str_skip(names[NAMESPACE], dash + 1);
    }
    return true;
}

static bool name_stream(const Reroute *reroute, IngestDoc *doc, Str *stream, Error *err)
{
    ScriptValue index;
    Str names[PART_COUNT] = {0};
    if (!ingest_read_as(doc, STR("_index"), SCRIPT_STRING, false, &index, err) ||
        !split_name(script_str(index), names, err))
        return false;
    for (int part = 0; part < PART_COUNT; part++)
        if (!choose(reroute, part, doc, &names[part], err))
            return false;
    for (int part = 0; part < PART_COUNT; part++) {
        ScriptValue *present = find_either(doc, parts[part].field);
        if (present)
            *present = script_string(names[part]);
        else if (!ingest_set(doc, parts[part].field, script_string(names[part]), err))
            return false;
    }
    ScriptValue *dataset = find_either(doc, STR("event.dataset"));
    if (dataset)
        *dataset = script_string(names[DATASET]);
    *stream = arena_format(doc->scratch, "%.*s-%.*s-%.*s", STR_ARG(names[TYPE]),
                           STR_ARG(names[DATASET]), STR_ARG(names[NAMESPACE]));
    return true;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const Reroute *reroute = config;
    Str destination = reroute->destination;
    run->rerouted = (destination.ptr || name_stream(reroute, run->doc, &destination, err)) &&
                    ingest_set(run->doc, STR("_index"), script_string(destination), err);
    return run->rerouted;
}

const ProcessorType reroute_processor = {"reroute", "destination type dataset namespace",
                                         sizeof(Reroute), compile, apply};
