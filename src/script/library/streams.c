/* Streams, which are lists that each step makes anew; Optional; and the like methods of
 * collections. */
#include "script/library/library.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"
#include "script/run/text.h"

/* A stream's `detail` is the primitive type of its items, if they have one. */
static ScriptValue stream_of(ScriptValue list, ScriptType items)
{
    return (ScriptValue){.type = SCRIPT_STREAM, .detail = items, .list = list.list};
}

/* A step of a stream gives a stream, and that of a collection a list. */
static ScriptValue like_receiver(const Call *call, ScriptValue list, ScriptType items)
{
    return call->self.type == SCRIPT_STREAM ? stream_of(list, items) : list;
}

static ScriptValue optional_of(ScriptRun *run, ScriptValue value)
{
    ScriptValue *held = run_alloc(run, sizeof value);
    *held = value;
    return object_value(SCRIPT_OPTIONAL, held);
}

static ScriptValue open_stream(const Call *call)
{
    return stream_of(collection_copy(call->run, call->owner ? call->args[0] : call->self),
                     SCRIPT_NULL);
}

static ScriptValue range(const Call *call)
{
    int64_t start = call->args[0].integer,
            count = MAX(call->args[1].integer + call->variant - start, 0);
    TRY(run_reserve(call->run, (size_t)count * sizeof(ScriptValue)));
    ScriptValue list = list_new(call->run, (size_t)count);
    for (int64_t i = 0; i < count; i++)
        list_add(call->run, list.list, script_int((int32_t)(start + i)));
    return stream_of(list, SCRIPT_INT);
}

static ScriptValue accepts(const Call *call, ScriptValue item)
{
    return value_test(call->run, call_with(call->run, call->args[0], item));
}

static ScriptValue filter(const Call *call)
{
    ScriptValue kept = list_new(call->run, 0);
    COLLECTION_FOR_EACH(item, call->run, call->self)
    if (TRY(accepts(call, item.value)).integer)
        list_add(call->run, kept.list, item.value);
    return like_receiver(call, kept, call->self.detail);
}

/* The variant is the primitive type of the results, or null. */
static ScriptValue map(const Call *call)
{
    ScriptValue results = list_new(call->run, collection_size(call->run, call->self));
    COLLECTION_FOR_EACH(item, call->run, call->self)
    {
        ScriptValue result = TRY(call_with(call->run, call->args[0], item.value));
        if (call->variant)
            result = TRY(value_convert(call->run, result, class_of_primitive(call->variant), true));
        list_add(call->run, results.list, result);
    }
    return like_receiver(call, results, call->variant);
}

static ScriptValue flat_map(const Call *call)
{
    ScriptValue results = list_new(call->run, 0);
    COLLECTION_FOR_EACH(item, call->run, call->self)
    {
        ScriptValue inner = TRY(call_with(call->run, call->args[0], item.value));
        if (inner.type != SCRIPT_STREAM)
            return throw_cannot_cast(call->run, inner, "Stream");
        VEC_FOR_EACH(value, inner.list)
            list_add(call->run, results.list, *value);
    }
    return stream_of(results, SCRIPT_NULL);
}

static ScriptValue for_each(const Call *call)
{
    COLLECTION_FOR_EACH(item, call->run, call->self)
    TRY(call_with(call->run, call->args[0], item.value));
    return script_null();
}

static ScriptValue itself(const Call *call)
{
    return call->self;
}

static ScriptValue sorted(const Call *call)
{
    ScriptValue list = collection_copy(call->run, call->self);
    TRY(list_sort(call->run, list.list, call->count ? call->args[0] : script_null()));
    return stream_of(list, call->self.detail);
}

static ScriptValue distinct(const Call *call)
{
    return stream_of(collection_copy(call->run, TRY(set_of(call->run, call->self))),
                     call->self.detail);
}

static ScriptValue limit_or_skip(const Call *call)
{
    if (call->args[0].integer < 0)
        return run_throw(call->run, "IllegalArgument", "a count cannot be negative");
    ScriptValue list = list_new(call->run, 0);
    COLLECTION_FOR_EACH(item, call->run, call->self)
    if ((item.cursor > call->args[0].integer) == call->variant)
        list_add(call->run, list.list, item.value);
    return stream_of(list, call->self.detail);
}

static ScriptValue count(const Call *call)
{
    return script_long(call->self.list->len);
}

enum { MATCH_ANY, MATCH_ALL, MATCH_NONE, MATCH_FIRST };

static ScriptValue match(const Call *call)
{
    COLLECTION_FOR_EACH(item, call->run, call->self)
    if (TRY(accepts(call, item.value)).integer != (call->variant == MATCH_ALL))
        return call->variant == MATCH_FIRST ? item.value
                                            : script_boolean(call->variant == MATCH_ANY);
    return call->variant == MATCH_FIRST ? script_null()
                                        : script_boolean(call->variant != MATCH_ANY);
}

static ScriptValue find_first(const Call *call)
{
    return optional_of(call->run, call->self.list->len ? call->self.list->items[0] : script_null());
}

/* Doubles are added with Kahan's compensation, as Java's streams do. */
static ScriptValue total(ScriptRun *run, ScriptValue items, ScriptType type)
{
    ScriptValue sum = SIGNAL(type);
    double lost = 0, plain = 0;
    COLLECTION_FOR_EACH(item, run, items)
    {
        ScriptValue term = TRY(value_convert(run, item.value, class_of_primitive(type), true));
        if (type != SCRIPT_DOUBLE) {
            sum = apply_binary(run, OP_ADD, sum, term);
            continue;
        }
        double adjusted = term.real - lost, next = sum.real + adjusted;
        lost = (next - sum.real) - adjusted;
        sum.real = next;
        plain += term.real;
    }
    return type != SCRIPT_DOUBLE ? sum : script_double(lost == lost ? sum.real - lost : plain);
}

static ScriptValue sum(const Call *call)
{
    bool typed = call->self.type == SCRIPT_STREAM && call->self.detail;
    return total(call->run, call->count ? TRY(map(call)) : call->self,
                 typed ? call->self.detail : SCRIPT_DOUBLE);
}

static ScriptValue average(const Call *call)
{
    uint32_t len = call->self.list->len;
    return optional_of(
        call->run, len ? script_double(TRY(total(call->run, call->self, SCRIPT_DOUBLE)).real / len)
                       : script_null());
}

static ScriptValue extreme(const Call *call)
{
    bool of_collection = call->owner != NULL, any = false;
    ScriptValue items = of_collection ? call->args[0] : call->self, best = script_null();
    ScriptValue comparator =
        call->count > of_collection ? call->args[of_collection] : script_null();
    COLLECTION_FOR_EACH(item, call->run, items)
    {
        int64_t order = any ? TRY(compare_by(call->run, comparator, item.value, best)).integer : 0;
        if (!any || (call->variant ? order > 0 : order < 0))
            best = item.value;
        any = true;
    }
    if (!of_collection)
        return optional_of(call->run, best);
    return any ? best : run_throw(call->run, "NoSuchElement", "the collection is empty");
}

static ScriptValue reduce(const Call *call)
{
    bool seeded = call->count > 1;
    ScriptValue result = seeded ? call->args[0] : script_null();
    COLLECTION_FOR_EACH(item, call->run, call->self)
    result = seeded || item.cursor > 1
                 ? TRY(call_with_pair(call->run, call->args[seeded], result, item.value))
                 : item.value;
    return seeded ? result : optional_of(call->run, result);
}

typedef enum CollectorKind { TO_LIST, TO_SET, COUNTING, JOINING, GROUPING, TO_MAP } CollectorKind;

typedef struct Collector {
    CollectorKind kind;
    ScriptValue args[3]; /* Null where not given. */
} Collector;

static ScriptValue new_collector(const Call *call)
{
    ScriptValue made = run_object(call->run, SCRIPT_COLLECTOR, Collector, .kind = call->variant);
    memcpy(((Collector *)made.object)->args, call->args, call->count * sizeof made);
    return made;
}

static ScriptValue collect_with(ScriptRun *run, ScriptValue items, ScriptValue collector);

static ScriptValue group(ScriptRun *run, ScriptValue items, ScriptValue classifier,
                         ScriptValue downstream)
{
    ScriptValue groups = script_new_map(run);
    COLLECTION_FOR_EACH(item, run, items)
    {
        ScriptValue key = TRY(call_with(run, classifier, item.value));
        const MapEntry *entry = map_find(run, groups.map, key);
        ScriptValue members = entry ? entry->value : list_new(run, 4);
        list_add(run, members.list, item.value);
        map_put(run, groups.map, key, members);
    }
    uint32_t cursor = 0;
    for (MapEntry *entry; downstream.type && (entry = map_next(groups.map, &cursor));)
        entry->value = TRY(collect_with(run, entry->value, downstream));
    return groups;
}

static ScriptValue to_map(ScriptRun *run, ScriptValue items, const ScriptValue *functions)
{
    ScriptValue made = script_new_map(run);
    COLLECTION_FOR_EACH(item, run, items)
    {
        ScriptValue key = TRY(call_with(run, functions[0], item.value));
        ScriptValue value = TRY(call_with(run, functions[1], item.value));
        const MapEntry *old = map_find(run, made.map, key);
        if (old && !functions[2].type)
            return run_throw(run, "IllegalState", "Duplicate key");
        map_put(run, made.map, key,
                old ? TRY(call_with_pair(run, functions[2], old->value, value)) : value);
    }
    return made;
}

static ScriptValue collect_with(ScriptRun *run, ScriptValue items, ScriptValue collector)
{
    if (collector.type != SCRIPT_COLLECTOR)
        return throw_cannot_cast(run, collector, "Collector");
    const ScriptValue *args = ((const Collector *)collector.object)->args;
    switch (((const Collector *)collector.object)->kind) {
    case TO_LIST:
        return collection_copy(run, items);
    case TO_SET:
        return set_of(run, items);
    case COUNTING:
        return script_long(items.list->len);
    case GROUPING:
        return group(run, items, args[0], args[1]);
    case TO_MAP:
        return to_map(run, items, args);
    default: {
        ScriptValue joined = TRY(collection_join(run, items, script_str(args[0])));
        return args[1].type
                   ? string_concatenate(run, TRY(string_concatenate(run, args[1], joined)), args[2])
                   : joined;
    }
    }
}

static ScriptValue collect(const Call *call)
{
    return collect_with(call->run, call->self, call->args[0]);
}

static ScriptValue to_list(const Call *call)
{
    return collection_copy(call->run, call->self);
}

static ScriptValue group_by(const Call *call)
{
    return group(call->run, call->self, call->args[0], script_null());
}

static ScriptValue new_optional(const Call *call)
{
    return optional_of(call->run, call->count ? call->args[0] : script_null());
}

static ScriptValue held_by(const Call *call)
{
    return *(const ScriptValue *)call->self.object;
}

static ScriptValue is_present(const Call *call)
{
    return script_boolean((held_by(call).type == SCRIPT_NULL) == call->variant);
}

static ScriptValue or_else(const Call *call)
{
    if (held_by(call).type != SCRIPT_NULL)
        return held_by(call);
    if (call->count == 0)
        return run_throw(call->run, "NoSuchElement", "No value present");
    return call->variant ? closure_call(call->run, call->args[0], 0, NULL) : call->args[0];
}

static ScriptValue map_optional(const Call *call)
{
    ScriptValue held = held_by(call);
    return held.type ? optional_of(call->run, TRY(call_with(call->run, call->args[0], held)))
                     : call->self;
}

const Method stream_methods[] = {
    METHOD("stream", ON_ITERABLES, "", open_stream),
    STATIC("Arrays Stream", "stream of", "c", open_stream),
    STATIC("IntStream", "range, rangeClosed", "ii", range),
    METHOD("filter", ON(STREAM), "f", filter),
    METHOD("findAll", ON_COLLECTIONS, "f", filter),
    METHOD("map mapToObj", ON(STREAM), "f", map),
    METHOD("collect", ON_COLLECTIONS, "f", map),
    METHOD("mapToInt, mapToLong", ON(STREAM), "f", map, SCRIPT_INT),
    METHOD("mapToDouble", ON(STREAM), "f", map, SCRIPT_DOUBLE),
    METHOD("flatMap", ON(STREAM), "f", flat_map),
    METHOD("forEach each", ON_ITERABLES | ON(STREAM), "f", for_each),
    METHOD("boxed", ON(STREAM), "", itself),
    METHOD("sorted", ON(STREAM), "", sorted),
    METHOD("sorted", ON(STREAM), "f", sorted),
    METHOD("distinct", ON(STREAM), "", distinct),
    METHOD("limit, skip", ON(STREAM), "l", limit_or_skip),
    METHOD("count", ON(STREAM), "", count),
    METHOD("anyMatch, allMatch, noneMatch", ON(STREAM), "f", match),
    METHOD("any, every", ON_ITERABLES, "f", match),
    METHOD("find", ON_COLLECTIONS, "f", match, MATCH_FIRST),
    METHOD("findFirst findAny", ON(STREAM), "", find_first),
    METHOD("sum", ON_ITERABLES | ON(STREAM), "", sum),
    METHOD("sum", ON_ITERABLES, "f", sum),
    METHOD("average", ON(STREAM), "", average),
    METHOD("min, max", ON(STREAM), "", extreme),
    METHOD("min, max", ON(STREAM), "f", extreme),
    STATIC("Collections", "min, max", "c", extreme),
    STATIC("Collections", "min, max", "cf", extreme),
    METHOD("reduce", ON(STREAM), "f", reduce),
    METHOD("reduce", ON(STREAM), "of", reduce),
    METHOD("collect", ON(STREAM), "o", collect),
    METHOD("toList", ON(STREAM), "", to_list),
    METHOD("groupBy", ON_ITERABLES, "f", group_by),
    STATIC("Collectors", "toList, toSet, counting, joining", "", new_collector),
    STATIC("Collectors", "joining", "s", new_collector, JOINING),
    STATIC("Collectors", "joining", "sss", new_collector, JOINING),
    STATIC("Collectors", "groupingBy", "f", new_collector, GROUPING),
    STATIC("Collectors", "groupingBy", "fo", new_collector, GROUPING),
    STATIC("Collectors", "toMap", "ff", new_collector, TO_MAP),
    STATIC("Collectors", "toMap", "fff", new_collector, TO_MAP),
    STATIC("Optional", "of ofNullable", "o", new_optional),
    STATIC("Optional", "empty", "", new_optional),
    METHOD("isPresent, isEmpty", ON(OPTIONAL), "", is_present),
    METHOD("get getAsInt getAsLong getAsDouble", ON(OPTIONAL), "", or_else),
    METHOD("orElse", ON(OPTIONAL), "o", or_else),
    METHOD("orElseGet", ON(OPTIONAL), "f", or_else, true),
    METHOD("map ifPresent", ON(OPTIONAL), "f", map_optional),
    {0},
};
