/* What all values have, and exceptions, functions, comparators and the clock. */
#include "base/clock.h"
#include "base/random.h"
#include "script/library/library.h"
#include "script/run/arithmetic.h"
#include "script/run/containers.h"
#include "script/run/evaluate.h"
#include "script/run/text.h"

/* The receiver and then the arguments, so that one function serves a method and a static one. */
static ScriptValue operand(const Call *call, uint32_t index)
{
    return call->owner ? call->args[index] : index ? call->args[index - 1] : call->self;
}

static ScriptValue to_string(const Call *call)
{
    return value_to_string(call->run, operand(call, 0));
}

static ScriptValue equals(const Call *call)
{
    return script_boolean(values_equal(call->run, operand(call, 0), operand(call, 1)));
}

static ScriptValue compare(const Call *call)
{
    return values_compare(call->run, operand(call, 0), operand(call, 1));
}

static ScriptValue is_null(const Call *call)
{
    return script_boolean((call->args[0].type == SCRIPT_NULL) != call->variant);
}

static ScriptValue new_exception(const Call *call)
{
    return run_object(call->run, SCRIPT_EXCEPTION, Exception, call->owner,
                      call->count ? call->args[0] : script_null());
}

static ScriptValue exception_message(const Call *call)
{
    return ((const Exception *)call->self.object)->message;
}

static ScriptValue invoke(const Call *call)
{
    return closure_call(call->run, call->self, call->count, call->args);
}

ScriptValue compare_by(ScriptRun *run, ScriptValue comparator, ScriptValue a, ScriptValue b)
{
    if (comparator.type == SCRIPT_NULL)
        return values_compare(run, a, b);
    if (comparator.type != SCRIPT_FUNCTION)
        return throw_cannot_cast(run, comparator, "Comparator");
    return value_convert(run, TRY(call_with_pair(run, comparator, a, b)),
                         class_of_primitive(SCRIPT_INT), true);
}

static ScriptValue compare_naturally(ScriptRun *run, UNUSED const Closure *closure,
                                     const ScriptValue *args)
{
    return values_compare(run, args[0], args[1]);
}

static ScriptValue compare_reversed(ScriptRun *run, const Closure *closure, const ScriptValue *args)
{
    return compare_by(run, closure->captured[0], args[1], args[0]);
}

static ScriptValue compare_keys(ScriptRun *run, const Closure *closure, const ScriptValue *args)
{
    ScriptValue first = TRY(call_with(run, closure->captured[0], args[0]));
    return compare_by(run, closure->captured[1], first,
                      TRY(call_with(run, closure->captured[0], args[1])));
}

static ScriptValue compare_in_turn(ScriptRun *run, const Closure *closure, const ScriptValue *args)
{
    ScriptValue order = TRY(compare_by(run, closure->captured[0], args[0], args[1]));
    return order.integer ? order : compare_by(run, closure->captured[1], args[0], args[1]);
}

typedef ScriptValue Native(ScriptRun *run, const Closure *closure, const ScriptValue *args);

static ScriptValue comparator_of(ScriptRun *run, Native *native, ScriptValue first,
                                 ScriptValue second)
{
    Closure *closure = run_alloc(run, sizeof *closure + 2 * sizeof first);
    *closure = (Closure){.native = native, .native_arity = 2};
    closure->captured[0] = first;
    closure->captured[1] = second;
    return object_value(SCRIPT_FUNCTION, closure);
}

static ScriptValue natural_order(const Call *call)
{
    return comparator_of(call->run, compare_naturally, script_null(), script_null());
}

ScriptValue comparator_reversing(ScriptRun *run, ScriptValue comparator)
{
    return comparator_of(run, compare_reversed, comparator, script_null());
}

static ScriptValue reversed(const Call *call)
{
    return comparator_reversing(call->run, call->self);
}

static ScriptValue comparing(const Call *call)
{
    return comparator_of(call->run, compare_keys, call->args[0],
                         call->count > 1 ? call->args[1] : script_null());
}

/* The argument is a comparator, or a function that gives a key. */
static ScriptValue then_comparing(const Call *call)
{
    const Function *function = ((const Closure *)call->args[0].object)->function;
    bool gives_key =
        function && (function->body ? function->arity == 1 : function->overloads[1] != NULL);
    return comparator_of(call->run, compare_in_turn, call->self,
                         gives_key ? comparing(call) : call->args[0]);
}

static ScriptValue read_clock(const Call *call)
{
    call->run->has_varied = true;
    return script_long(call->variant ? clock_nanos() : clock_epoch_millis());
}

static ScriptValue new_uuid(const Call *call)
{
    call->run->has_varied = true;
    uint8_t bytes[16];
    random_bytes(bytes, sizeof bytes);
    bytes[6] = (bytes[6] & 0x0f) | 0x40;
    bytes[8] = (bytes[8] & 0x3f) | 0x80;
    size_t start = call->run->text.len;
    for (size_t i = 0; i < sizeof bytes; i++)
        buf_format(&call->run->text, "%s%02x", i >= 4 && i <= 10 && i % 2 == 0 ? "-" : "",
                   bytes[i]);
    return text_take(call->run, start, script_null());
}

const Method object_methods[] = {
    METHOD("toString", ON_ANY, "", to_string, .result = SCRIPT_STRING),
    STATIC("String", "valueOf", "o", to_string, .result = SCRIPT_STRING),
    STATIC("Objects Arrays Integer Long Float Double Boolean Character", "toString", "o", to_string,
           .result = SCRIPT_STRING),
    METHOD("equals", ON_ANY, "o", equals, .result = SCRIPT_BOOLEAN),
    STATIC("Objects", "equals", "oo", equals, .result = SCRIPT_BOOLEAN),
    METHOD("compareTo", ON_ANY, "o", compare, .result = SCRIPT_INT),
    STATIC("Integer Long Float Double Boolean Character", "compare", "oo", compare,
           .result = SCRIPT_INT),
    STATIC("Objects", "isNull, nonNull", "o", is_null, .result = SCRIPT_BOOLEAN),
    STATIC("Exception", "new", "", new_exception),
    STATIC("Exception", "new", "o", new_exception),
    METHOD("getMessage", ON(EXCEPTION), "", exception_message),
    METHOD("get", ON(FUNCTION), "", invoke),
    METHOD("apply test accept", ON(FUNCTION), "o", invoke),
    METHOD("apply test accept compare", ON(FUNCTION), "oo", invoke),
    STATIC("Comparator", "naturalOrder", "", natural_order),
    STATIC("Comparator Collections", "reverseOrder", "", reversed),
    METHOD("reversed", ON(FUNCTION), "", reversed),
    STATIC("Comparator", "comparing comparingInt comparingLong comparingDouble", "f", comparing),
    STATIC("Comparator", "comparing", "ff", comparing),
    METHOD("thenComparing thenComparingInt thenComparingLong thenComparingDouble", ON(FUNCTION),
           "f", then_comparing),
    STATIC("System", "currentTimeMillis, nanoTime", "", read_clock),
    STATIC("UUID", "randomUUID", "", new_uuid),
    {0},
};
