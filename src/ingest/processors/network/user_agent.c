/* Names the browser, the operating system and the device in a `User-Agent` header. */
#include "ingest/field.h"
#include "ingest/user_agent/recognize.h"

typedef enum Property { NAME, OS, DEVICE, ORIGINAL, VERSION, PROPERTIES } Property;

typedef struct AgentOptions {
    FieldOptions field;
    const AgentRules *rules;
    bool wanted[PROPERTIES];
} AgentOptions;

static const char *const property_names[PROPERTIES] = {"name", "os", "device", "original",
                                                       "version"};

static bool want(AgentOptions *agent, Str name, Error *err)
{
    for (Property property = 0; property < PROPERTIES; property++)
        if (str_equals_ignoring_case(name, str_from(property_names[property])))
            return agent->wanted[property] = true;
    return error_set(err, ERR_PARSE,
                     "[properties] illegal property value [%.*s]. valid values are [NAME, OS, "
                     "DEVICE, ORIGINAL, VERSION]",
                     STR_ARG(name));
}

static bool compile(void *config, const Json *options, Arena *arena, Error *err)
{
    AgentOptions *agent = config;
    agent->field.target = STR("user_agent");
    StrList names = arena_split(arena, STR("name os device original version"), ' ');
    bool tells_type = false;
    if (!field_options_compile(config, options, arena, err) ||
        !ingest_option_strings(options, "properties", &names, arena, err) ||
        !ingest_option_bool(options, "extract_device_type", &tells_type, err))
        return false;
    if (tells_type)
        return error_set(err, ERR_PARSE, "[extract_device_type] is not supported");
    VEC_FOR_EACH(name, &names)
        if (!want(agent, *name, err))
            return false;
    agent->rules = agent_rules(err);
    return agent->rules != NULL;
}

static ScriptValue name_or_other(Str name)
{
    return script_string(name.len ? name : STR("Other"));
}

static ScriptValue describe_system(IngestDoc *doc, Str name, Str version)
{
    ScriptValue map = script_new_map(doc->values);
    script_map_put(doc->values, map, STR("name"), script_string(name));
    if (version.len) {
        Str full = arena_format(doc->scratch, "%.*s %.*s", STR_ARG(name), STR_ARG(version));
        script_map_put(doc->values, map, STR("version"), script_string(version));
        script_map_put(doc->values, map, STR("full"), script_string(full));
    }
    return map;
}

static bool apply(const void *config, IngestRun *run, Error *err)
{
    const AgentOptions *options = config;
    const FieldOptions *field = &options->field;
    IngestDoc *doc = run->doc;
    ScriptValue values[PROPERTIES] = {0};
    if (!ingest_read_as(doc, field->source, SCRIPT_STRING, field->ignore_missing, &values[ORIGINAL],
                        err))
        return false;
    if (values[ORIGINAL].type == SCRIPT_NULL)
        return true;
    AgentFacts facts;
    if (!agent_recognize(options->rules, script_str(values[ORIGINAL]), doc->scratch, &facts, err))
        return false;

    Str version = facts.of[AGENT_PROGRAM].version, system = facts.of[AGENT_SYSTEM].name;
    values[NAME] = name_or_other(facts.of[AGENT_PROGRAM].name);
    values[VERSION] = version.len ? script_string(version) : script_null();
    values[OS] =
        system.len ? describe_system(doc, system, facts.of[AGENT_SYSTEM].version) : script_null();
    values[DEVICE] = script_new_map(doc->values);
    script_map_put(doc->values, values[DEVICE], STR("name"),
                   name_or_other(facts.of[AGENT_DEVICE].name));
    ScriptValue map = script_new_map(doc->values);
    for (Property property = 0; property < PROPERTIES; property++)
        if (options->wanted[property] && values[property].type != SCRIPT_NULL)
            script_map_put(doc->values, map, str_from(property_names[property]), values[property]);
    return ingest_set(doc, field->target, map, err);
}

const ProcessorType user_agent_processor = {"user_agent",
                                            FIELD_OPTIONS " properties extract_device_type",
                                            sizeof(AgentOptions), compile, apply};
