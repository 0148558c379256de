/* `doc`, `field()` and geo points. */
#include "script/library/fields.h"
#include "script/run/access.h"
#include "script/run/containers.h"

ScriptValue call_doc_value(const Call *call)
{
    return doc_value(call->run, call->self.object, call->count ? call->args[0].integer : 0);
}

static ScriptValue itself(const Call *call)
{
    return call->self;
}

static ScriptValue contains_key(const Call *call)
{
    ScriptValue field = doc_lookup(call->run, call->args[0], SCRIPT_DOC_FIELD);
    if (field.type == THROWN) /* It is mapped, but has no values for scripts. */
        return call->run->docs ? script_boolean(true) : field;
    return script_boolean(((const ScriptField *)field.object)->type != SCRIPT_NULL);
}

/* `field(name)`. */
static ScriptValue call_field(const Call *call)
{
    return doc_lookup(call->run, call->args[0], SCRIPT_DOC_FIELD);
}

ScriptValue call_field_or_default(const Call *call)
{
    bool named = call->self.type == SCRIPT_NULL;
    ScriptValue field = named ? TRY(call_field(call)) : call->self, value;
    uint32_t cursor = call->count > 1 && !named ? (uint32_t)call->args[0].integer : 0;
    return collection_next(call->run, field, &cursor, &value) ? value : call->args[call->count - 1];
}

static ScriptValue field_name(const Call *call)
{
    return script_string(((const ScriptField *)call->self.object)->name);
}

static ScriptValue point_of(const Call *call)
{
    ScriptValue point = call->self.type == SCRIPT_GEO_POINT
                            ? call->self
                            : TRY(doc_value(call->run, call->self.object, 0));
    return point.type == SCRIPT_GEO_POINT
               ? point
               : run_throw(call->run, "IllegalArgument", "the field is no geo_point");
}

static ScriptValue coordinate(const Call *call)
{
    const ScriptPoint *point = TRY(point_of(call)).object;
    return script_double(call->variant ? point->lon : point->lat);
}

static ScriptValue new_point(const Call *call)
{
    return script_point(call->run, (ScriptPoint){call->args[0].real, call->args[1].real});
}

static ScriptValue distance(const Call *call)
{
    if (call->count > 2 && collection_size(call->run, call->self) == 0)
        return call->args[2];
    const ScriptPoint *point = TRY(point_of(call)).object;
    return script_double(call->run->docs->geometry->distance(
        *point, (ScriptPoint){call->args[0].real, call->args[1].real}, call->variant));
}

const Method field_methods[] = {
    METHOD("getValue", ON(DOC_VALUES), "", call_doc_value),
    METHOD("get", ON(DOC_VALUES), "i", call_doc_value),
    METHOD("getValues", ON(DOC_VALUES), "", itself),
    METHOD("containsKey", ON(DOC), "s", contains_key, .result = SCRIPT_BOOLEAN),
    FUNCTION("field", CONTEXTS_WITH_DOC, "s", call_field, .result = PURE),
    FUNCTION("$", CONTEXTS_WITH_DOC, "so", call_field_or_default),
    METHOD("get", ON(DOC_FIELD), "o", call_field_or_default),
    METHOD("get", ON(DOC_FIELD), "io", call_field_or_default),
    METHOD("getName", ON(DOC_FIELD), "", field_name),
    METHOD("getLat, getLon", ON(GEO_POINT) | ON(DOC_VALUES), "", coordinate),
    STATIC("GeoPoint", "new", "dd", new_point),
    METHOD("arcDistance, planeDistance", ON(DOC_VALUES), "dd", distance),
    METHOD("arcDistanceWithDefault, planeDistanceWithDefault", ON(DOC_VALUES), "ddd", distance),
    {0},
};
