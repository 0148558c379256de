#include "script/library/library.h"
#include "base/map.h"
#include "script/run/arithmetic.h"
#include "script/run/text.h"
#include <pthread.h>
#include <stdio.h>

static const Method *const tables[] = {
    string_methods, format_methods,       pattern_methods,    number_methods,
    field_methods,  source_field_methods, collection_methods, map_methods,
    stream_methods, time_methods,         zone_methods,       time_text_methods,
    score_methods,  moving_methods,       object_methods,     processor_methods};

/* Keys are `name/arity` for methods, and `Owner.name/arity` for the rest. */
static StrMap entries;
static Arena *arena;

static void add_method(const Method *method, Str name, int arity)
{
    StrMapEntry *entry =
        str_map_entry(arena, &entries, arena_format(arena, "%.*s/%d", STR_ARG(name), arity));
    if (!entry->value)
        entry->value = arena_new(arena, MethodSet);
    MethodSet *set = entry->value;
    for (int type = 0; type < SCRIPT_TYPE_COUNT; type++)
        if (method->where & TYPE_BIT(type) && !set->by_type[type])
            set->by_type[type] = method;
}

static void add_name(Method *method, Str name)
{
    int arity = method->parameters ? (int)strlen(method->parameters) : NO_ARGUMENTS;
    if (!method->owners) {
        add_method(method, name, arity);
        return;
    }
    Str owners = str_from(method->owners), owner = STR("");
    str_split_next(&owners, ' ', &owner);
    do {
        Str key = arena_format(arena, "%.*s.%.*s/%d", STR_ARG(owner), STR_ARG(name), arity);
        StrMapEntry *entry = str_map_entry(arena, &entries, key);
        Method *chained = arena_array(arena, Method, 2);
        chained[0] = *method;
        if (entry->value) /* A function may have a second form, for other contexts. */
            ((Method *)entry->value)[1] = *method;
        else
            entry->value = chained;
    } while (str_split_next(&owners, ' ', &owner));
}

static void build(void)
{
    arena = arena_create(NULL);
    for (size_t i = 0; i < COUNT_OF(tables); i++) {
        for (const Method *row = tables[i]; row->names; row++) {
            int variant = row->variant;
            for (Str rest = str_from(row->names), synonyms;
                 str_split_next(&rest, ',', &synonyms);) {
                Method *method = arena_copy(arena, row, sizeof *row);
                method->variant = variant++;
                for (Str name; str_split_next(&synonyms, ' ', &name);)
                    if (name.len)
                        add_name(method, name);
            }
        }
    }
}

static const void *find(const char *owner, Str name, int arity)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, build);
    char key[128];
    int len = snprintf(key, sizeof key, "%s%s%.*s/%d", owner ? owner : "", owner ? "." : "",
                       STR_ARG(name), arity);
    return len < (int)sizeof key ? str_map_get(&entries, (Str){key, (size_t)len}) : NULL;
}

const MethodSet *library_methods(Str name, size_t arity)
{
    return find(NULL, name, (int)arity);
}

const Method *library_static(const ScriptClass *owner, Str name, int arity)
{
    return find(owner->parent ? "Exception" : owner->name, name, arity);
}

const Method *library_function(Str name, size_t arity, ScriptContext context)
{
    const Method *forms = find("", name, (int)arity);
    for (int i = 0; forms && i < 2; i++)
        if (forms[i].where >> context & 1)
            return &forms[i];
    return NULL;
}

static const struct {
    uint64_t accepts;
    const char *name;
} parameter_kinds['z' + 1] = {
    ['o'] = {ON_ANY | ON(NULL), "def"},
    ['i'] = {ON(INT), "int"},
    ['l'] = {ON(LONG), "long"},
    ['d'] = {ON(DOUBLE), "double"},
    ['s'] = {ON(STRING), "String"},
    ['c'] = {ON_ITERABLES, "Collection"},
    ['m'] = {ON(MAP), "Map"},
    ['f'] = {ON(FUNCTION), "Function"},
    ['p'] = {ON(PATTERN), "Pattern"},
    ['t'] = {ON_TEMPORALS, "Temporal"},
    ['z'] = {ON(ZONE), "ZoneId"},
    ['e'] = {ON(ENUM), "Enum"},
    ['F'] = {ON(FORMATTER), "DateTimeFormatter"},
    ['D'] = {ON(DURATION), "Duration"},
};

static ScriptValue convert_argument(ScriptRun *run, ScriptValue value, int kind)
{
    ScriptType wanted = __builtin_ctzll(parameter_kinds[kind].accepts);
    if (type_widens(value.type, wanted))
        return number_cast(value, wanted);
    if (wanted == SCRIPT_STRING && value.type == SCRIPT_BUILDER)
        return value_to_string(run, value);
    return throw_cannot_cast(run, value, parameter_kinds[kind].name);
}

ScriptValue method_invoke(const Method *method, Call *call)
{
    for (uint32_t i = 0; i < call->count; i++) {
        int kind = (unsigned char)method->parameters[i];
        if (!(parameter_kinds[kind].accepts & TYPE_BIT(call->args[i].type)))
            call->args[i] = TRY(convert_argument(call->run, call->args[i], kind));
    }
    call->variant = method->variant;
    ScriptValue result = TRY(method->call(call));
    TRY(run_spend(call->run, 1));
    return result;
}

ScriptValue throw_no_method(ScriptRun *run, const Node *node, ScriptValue receiver)
{
    if (receiver.type == SCRIPT_NULL)
        return run_throw(run, "NullPointer",
                         "cannot access method/field [%.*s] from a null def reference",
                         STR_ARG(script_str(node->value)));
    return run_throw(run, "IllegalArgument", "dynamic method [%s, %.*s/%zu] not found",
                     type_name(receiver.type), STR_ARG(script_str(node->value)), node->items.len);
}
