/* The classes and functions that scripts may call. Each file here has a table of them. */
#pragma once
#include "script/run/run.h"

typedef struct Call {
    ScriptRun *run;
    ScriptValue self;
    ScriptValue *args;
    uint32_t count;
    int variant;
    const ScriptClass *owner; /* Of a static method. */
} Call;

/* For a method that changes nothing, but whose result has no one type. */
#define PURE ((ScriptType)SCRIPT_TYPE_COUNT)

struct Method {
    /* Spaces separate synonyms. A comma opens the names of the next variant. */
    const char *names;
    const char *owners; /* Of a static method. Empty for a function, and NULL for a method. */
    uint64_t where;     /* The types of a method's receivers, or the contexts of a function. */
    /* A letter for each argument, which is checked and converted before the call; NULL for a
     * constant. o any, i int, l long, d double, s String, c collection, m Map, f function,
     * p Pattern, t date or instant, z ZoneId, e enum, F DateTimeFormatter, D Duration. */
    const char *parameters;
    ScriptValue (*call)(const Call *call);
    int variant;
    /* Null unless the call changes nothing and depends only on its operands. */
    ScriptType result;
};

#define METHOD(text, receivers, signature, ...)                                               \
    {                                                                                         \
        .names = (text), .where = (receivers), .parameters = (signature), .call = __VA_ARGS__ \
    }
#define STATIC(classes, text, signature, ...)                                                \
    {                                                                                        \
        .names = (text), .owners = (classes), .parameters = (signature), .call = __VA_ARGS__ \
    }
#define FUNCTION(text, contexts, signature, ...)                                       \
    {                                                                                  \
        .names = (text), .owners = "", .where = (contexts), .parameters = (signature), \
        .call = __VA_ARGS__                                                            \
    }

#define IN(context) (1U << SCRIPT_FOR_##context)
#define CONTEXTS_WITH_DOC                                                              \
    (IN(FILTER) | IN(SCORE) | IN(SORT) | IN(FIELD) | IN(TERMS_SET) | IN(AGGREGATION) | \
     IN(STATE_MAP))
#define CONTEXTS_WITH_CTX (IN(UPDATE) | IN(INGEST))

/* Each ends with a zeroed row. */
extern const Method string_methods[], format_methods[], pattern_methods[], number_methods[],
    collection_methods[], map_methods[], stream_methods[], time_methods[], zone_methods[],
    time_text_methods[], field_methods[], source_field_methods[], score_methods[], moving_methods[],
    object_methods[], processor_methods[];

/* The methods of one name and number of arguments. */
struct MethodSet {
    const Method *by_type[SCRIPT_TYPE_COUNT];
};

enum { NO_ARGUMENTS = -1 };

/* Each gives NULL when there is none. */
const MethodSet *library_methods(Str name, size_t arity);
const Method *library_static(const ScriptClass *owner, Str name, int arity);
const Method *library_function(Str name, size_t arity, ScriptContext context);

/* May convert the call's arguments in place. */
ScriptValue method_invoke(const Method *method, Call *call);
ScriptValue throw_no_method(ScriptRun *run, const Node *node, ScriptValue receiver);

/* What the library's files offer each other and the operators. */
ScriptValue pattern_test(ScriptRun *run, ScriptValue pattern, ScriptValue text, bool whole);
/* Java's toString of a date, duration, zone or enum, appended to the run's text. */
ScriptValue time_append(ScriptRun *run, ScriptValue value);
/* As a date field prints by default. */
ScriptValue time_to_timestamp(ScriptRun *run, ScriptValue value);
/* By `comparator`, or by natural order if that is null. */
ScriptValue compare_by(ScriptRun *run, ScriptValue comparator, ScriptValue a, ScriptValue b);
ScriptValue comparator_reversing(ScriptRun *run, ScriptValue comparator);
ScriptValue list_sort(ScriptRun *run, ScriptList *list, ScriptValue comparator);
ScriptValue collection_join(ScriptRun *run, ScriptValue collection, Str separator);
/* A list of what a `field()` holds. */
ScriptValue source_field_values(ScriptRun *run, ScriptValue field);
ScriptValue set_of(ScriptRun *run, ScriptValue collection);
