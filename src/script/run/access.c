#include "script/run/access.h"
#include "script/library/library.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"

ScriptValue index_check(ScriptRun *run, int64_t index, size_t size)
{
    if ((uint64_t)index < size)
        return script_int((int32_t)index);
    return run_throw(run, "ArrayIndexOutOfBounds", "Index %lld out of bounds for length %zu",
                     (long long)index, size);
}

ScriptValue doc_lookup(ScriptRun *run, ScriptValue name, ScriptType type)
{
    if (name.type != SCRIPT_STRING)
        return throw_cannot_cast(run, name, "String");
    if (!run->docs)
        return run_throw(run, "IllegalArgument", "there is no document to read here");
    Error err;
    TRY(run_spend(run, name.len / BYTES_PER_STEP));
    const ScriptField *field = run->docs->field(run->docs, script_str(name), &err);
    if (!field)
        return run_throw_error(run, "IllegalArgument", &err);
    if (field->type == SCRIPT_NULL && type == SCRIPT_DOC_VALUES)
        return run_throw(run, "IllegalArgument", "No field found for [%.*s] in mapping",
                         STR_ARG(script_str(name)));
    return object_value(type, field);
}

ScriptValue doc_value(ScriptRun *run, ScriptField *field, int64_t index)
{
    uint32_t count = run->docs->count(run->docs, field);
    if (LIKELY((uint64_t)index < count))
        return run->docs->value(run->docs, field, (uint32_t)index);
    if (count)
        return index_check(run, index, count);
    return run_throw(run, "IllegalState",
                     "A document doesn't have a value for a field! Use doc[<field>].size()==0 to "
                     "check if a document is missing a field!");
}

static ScriptValue map_read(ScriptRun *run, ScriptMap *map, ScriptValue key)
{
    const MapEntry *entry = map_find(run, map, key);
    if (entry)
        return entry->value;
    if (!run->docs || map != run->variables[SCRIPT_VARIABLE_PARAMS].map ||
        key.type != SCRIPT_STRING || !str_is(script_str(key), "_source"))
        return script_null();
    if (run->source.type == SCRIPT_NULL) {
        Error err;
        const Json *source = run->docs->source(run->docs, run->values, &err);
        if (!source)
            return run_throw_error(run, "IllegalArgument", &err);
        run->source = script_from_json(run, source);
    }
    return run->source;
}

/* A negative index counts from the end. */
static ScriptValue position_of(ScriptRun *run, ScriptValue key, uint32_t size)
{
    if (!type_widens(key.type, SCRIPT_INT))
        return throw_cannot_cast(run, key, "int");
    return index_check(run, key.integer < 0 ? key.integer + size : key.integer, size);
}

static ScriptValue throw_not_indexable(ScriptRun *run, ScriptValue receiver)
{
    return run_throw(run, receiver.type ? "IllegalArgument" : "NullPointer",
                     "Attempting to address a non-array-like type [%s] as an array.",
                     type_name(receiver.type));
}

ScriptValue element_read(ScriptRun *run, ScriptValue receiver, ScriptValue key)
{
    switch (receiver.type) {
    case SCRIPT_MAP:
        return map_read(run, receiver.map, key);
    case SCRIPT_LIST:
    case SCRIPT_ARRAY:
        return receiver.list->items[TRY(position_of(run, key, receiver.list->len)).integer];
    case SCRIPT_DOC:
        return doc_lookup(run, key, SCRIPT_DOC_VALUES);
    case SCRIPT_DOC_VALUES: {
        uint32_t size = collection_size(run, receiver);
        return doc_value(run, receiver.object, size ? TRY(position_of(run, key, size)).integer : 0);
    }
    default:
        return throw_not_indexable(run, receiver);
    }
}

ScriptValue element_write(ScriptRun *run, ScriptValue receiver, ScriptValue key, ScriptValue value)
{
    if (receiver.type == SCRIPT_MAP) {
        TRY(map_put(run, receiver.map, key, value));
        return value;
    }
    if (receiver.type == SCRIPT_DOC || receiver.type == SCRIPT_DOC_VALUES)
        return run_throw(run, "UnsupportedOperation", "doc values are unmodifiable");
    if (receiver.type != SCRIPT_LIST && receiver.type != SCRIPT_ARRAY)
        return throw_not_indexable(run, receiver);
    if (receiver.detail) /* An int may narrow, as a constant does in Java. */
        value = TRY(value_convert(run, value, class_of_primitive(receiver.detail),
                                  value.type == SCRIPT_INT));
    list_touch(run, receiver.list);
    return receiver.list->items[TRY(position_of(run, key, receiver.list->len)).integer] = value;
}

static ScriptValue throw_no_property(ScriptRun *run, const Node *node, ScriptValue receiver)
{
    if (receiver.type == SCRIPT_NULL)
        return run_throw(run, "NullPointer",
                         "cannot access method/field [%.*s] from a null def reference",
                         STR_ARG(script_str(node->value)));
    return run_throw(run, "IllegalArgument", "dynamic getter or setter [%s, %.*s] not found",
                     type_name(receiver.type), STR_ARG(script_str(node->value)));
}

ScriptValue property_read(ScriptRun *run, const Node *node, ScriptValue receiver)
{
    if (receiver.type == SCRIPT_MAP || receiver.type == SCRIPT_DOC)
        return element_read(run, receiver, node->value);
    const Method *getter = node->methods ? node->methods->by_type[receiver.type] : NULL;
    if (getter)
        return getter->call(&(Call){.run = run, .self = receiver, .variant = getter->variant});
    return receiver.type == SCRIPT_NULL && node->flag ? receiver
                                                      : throw_no_property(run, node, receiver);
}

ScriptValue property_write(ScriptRun *run, const Node *node, ScriptValue receiver,
                           ScriptValue value)
{
    if (receiver.type == SCRIPT_MAP)
        return element_write(run, receiver, node->value, value);
    const Method *setter = node->setters ? node->setters->by_type[receiver.type] : NULL;
    if (!setter)
        return throw_no_property(run, node, receiver);
    TRY(method_invoke(setter, &(Call){.run = run, .self = receiver, .args = &value, .count = 1}));
    return value;
}
