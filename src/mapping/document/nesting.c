#include "mapping/document/nesting.h"
#include "segment/token_run.h"

bool nesting_enter(Nesting *nesting, NestedScope *scope, const Mapping *mapping,
                   const NestedObject *object, const Json *value, ValueSink *sink, Error *err)
{
    if (!nesting->unlimited && (int64_t)nesting->documents.len >= mapping->nested_objects_limit)
        return error_set(err, ERR_DOCUMENT_PARSING,
                         "The number of nested documents has exceeded the allowed limit of [%lld]. "
                         "This limit can be set by changing the [%s] index level setting.",
                         (long long)mapping->nested_objects_limit,
                         setting_nested_objects_limit.name);
    *scope = (NestedScope){object, nesting->scope, *sink, nesting->documents.len};
    nesting->scope = scope;
    vec_push(sink->arena, &nesting->documents, (NestedDocument){.level = &object->level});
    value_sink_begin(sink, sink->arena, value->span, mapping->position_slots);
    sink->ignored = scope->outer_sink.ignored;
    sink->source = scope->outer_sink.source;
    sink->tokens = scope->outer_sink.tokens;
    return true;
}

/* Every schema in a sink is the first member of a field. */
static const Field *field_of(const FieldValues *values)
{
    return (const Field *)values->field;
}

static bool copy_values(const FieldValues *values, ValueSink *to, Error *err)
{
    const Field *field = field_of(values);
    FieldValue *copies = value_sink_add(to, field, values->len, err);
    if (!copies)
        return false;
    uint64_t shift = field->analyzer ? *value_sink_position(to, field) : 0;
    for (size_t i = 0; i < values->len; i++) {
        copies[i] = values->items[i];
        copies[i].position = (uint32_t)MIN(copies[i].position + shift, (uint64_t)INT32_MAX);
    }
    return true;
}

/* As single tokens, since a copied run would not stand alone. */
static bool copy_run(const FieldSchema *field, FieldValue run, ValueSink *to, Error *err)
{
    FieldValue tokens[64];
    for (size_t count; (count = token_run_take(&run, tokens, COUNT_OF(tokens))) > 0;)
        if (!copy_values(&(FieldValues){field, tokens, count}, to, err))
            return false;
    return true;
}

/* Text goes on after that of the same field in `to`, as in an array of plain objects. */
static bool include(ValueSink *from, ValueSink *to, Error *err)
{
    VEC_FOR_EACH(values, &from->fields)
        if (!(values->len == 1 && token_run_is(values->items)
                  ? copy_run(values->field, values->items[0], to, err)
                  : copy_values(values, to, err)))
            return false;
    /* All ends are found before any is set, as a field may stand more than once. */
    uint32_t *ends = arena_alloc_raw(to->arena, (from->fields.len + 1) * sizeof *ends);
    for (size_t i = 0; i < from->fields.len; i++) {
        const Field *field = field_of(&from->fields.items[i]);
        uint64_t end = field->analyzer ? (uint64_t)*value_sink_position(to, field) +
                                             *value_sink_position(from, field)
                                       : 0;
        ends[i] = (uint32_t)MIN(end, (uint64_t)INT32_MAX);
    }
    for (size_t i = 0; i < from->fields.len; i++)
        if (field_of(&from->fields.items[i])->analyzer)
            *value_sink_position(to, field_of(&from->fields.items[i])) = ends[i];
    return true;
}

/* `_ignored` belongs to the root. */
static bool move_ignored(ValueSink *from, ValueSink *root, Error *err)
{
    size_t kept = 0;
    VEC_FOR_EACH(values, &from->fields) {
        if (field_of(values) != from->ignored)
            from->fields.items[kept++] = *values;
        else if (!copy_values(values, root, err))
            return false;
    }
    from->fields.len = kept;
    return true;
}

static ValueSink *waiting_sink(const Nesting *nesting, const NestedObject *object)
{
    NestedScope *scope = nesting->scope;
    while (scope->outer && scope->outer->object != object)
        scope = scope->outer;
    return &scope->outer_sink;
}

bool nesting_leave(Nesting *nesting, ValueSink *sink, Error *err)
{
    NestedScope *scope = nesting->scope;
    const NestedObject *object = scope->object;
    ValueSink *root = waiting_sink(nesting, NULL);
    bool by_parent = object->include_in_parent && nested_reaches_root(object->parent);
    bool ok = move_ignored(sink, root, err) &&
              (!object->include_in_parent || include(sink, &scope->outer_sink, err)) &&
              (!object->include_in_root || by_parent || include(sink, root, err));
    nesting->documents.items[scope->index] =
        (NestedDocument){&object->level, sink->fields.items, sink->fields.len};
    scope->outer_sink.tokens = sink->tokens;
    *sink = scope->outer_sink;
    nesting->scope = scope->outer;
    return ok;
}

void nesting_swap(Nesting *nesting, const NestedObject *object, ValueSink *sink)
{
    if (!nesting->scope || nesting->scope->object == object)
        return;
    ValueSink *waiting = waiting_sink(nesting, object), held = *sink;
    *sink = *waiting;
    *waiting = held;
}
