#include "script/host_library.h"
#include "script/library/library.h"
#include <pthread.h>

const char *script_type_name(ScriptType type)
{
    return type_name(type);
}

static struct {
    const char *owner_name, *name;
    const ScriptClass *owner;
    const Method *method;
} string_table[STRING_METHOD_COUNT] = {
    [STRING_TO_LOWER_CASE] = {.name = "toLowerCase"},
    [STRING_TO_UPPER_CASE] = {.name = "toUpperCase"},
    [STRING_TRIM] = {.name = "trim"},
    [STRING_PARSE_FLOAT] = {.owner_name = "Float", .name = "parseFloat"},
    [STRING_PARSE_DOUBLE] = {.owner_name = "Double", .name = "parseDouble"},
};

static void resolve_string_table(void)
{
    for (size_t i = 0; i < COUNT_OF(string_table); i++) {
        Str name = str_from(string_table[i].name), owner = str_from(string_table[i].owner_name);
        string_table[i].owner = owner.len ? class_find(owner) : NULL;
        string_table[i].method = owner.len ? library_static(string_table[i].owner, name, 1)
                                           : library_methods(name, 0)->by_type[SCRIPT_STRING];
    }
}

static bool take_outcome(ScriptRun *run, ScriptValue outcome, ScriptValue *value, Error *err)
{
    if (outcome.type == THROWN)
        return run_report(run, err);
    *value = outcome;
    return true;
}

bool script_string_apply(ScriptRun *run, StringMethod method, ScriptValue *string, Error *err)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, resolve_string_table);
    const ScriptClass *owner = string_table[method].owner;
    Call call = {.run = run, .self = *string, .args = string, .count = !!owner, .owner = owner};
    run_prepare(run);
    return take_outcome(run, method_invoke(string_table[method].method, &call), string, err);
}

bool script_list_sort(ScriptRun *run, ScriptValue list, bool descending, Error *err)
{
    run_prepare(run);
    ScriptValue order = descending ? comparator_reversing(run, script_null()) : script_null();
    return take_outcome(run, list_sort(run, list.list, order), &order, err);
}

bool script_list_join(ScriptRun *run, ScriptValue *list, Str separator, Error *err)
{
    run_prepare(run);
    return take_outcome(run, collection_join(run, *list, separator), list, err);
}

void script_host_supply(ScriptRun *host, ProcessorCall *call, void *context)
{
    host->host.processors = call;
    host->host.context = context;
}

static ScriptValue call_host(const Call *call)
{
    ScriptRun *run = call->run;
    if (!run->host.processors)
        return run_throw(run, "UnsupportedOperation", "[Processors] is only for ingest pipelines");
    TRY(run_spend(run, 1));
    /* The host's calls start the limits afresh, which must not free a script from its own. */
    uint64_t step_limit = run->step_limit;
    size_t byte_limit = run->byte_limit;
    const char *stack_base = run->stack_base;
    Error err;
    bool ok = run->host.processors(run->host.context, call->variant, call->args, call->count, &err);
    run->step_limit = step_limit;
    run->byte_limit = byte_limit;
    run->stack_base = stack_base;
    return ok ? call->args[0] : run_throw_error(run, "IllegalArgument", &err);
}

const Method processor_methods[] = {
    STATIC("Processors", "bytes, lowercase, uppercase, urlDecode, uriParts", "s", call_host),
    STATIC("Processors", "json", "o", call_host, .variant = PROCESSORS_JSON),
    STATIC("Processors", "json", "ms", call_host, .variant = PROCESSORS_JSON_INTO),
    STATIC("Processors", "communityId", "ssoooooo", call_host, .variant = PROCESSORS_COMMUNITY_ID),
    STATIC("Processors", "communityId", "ssooooooi", call_host, .variant = PROCESSORS_COMMUNITY_ID),
    {0},
};
