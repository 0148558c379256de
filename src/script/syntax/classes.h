/* The types that a script can name. */
#pragma once
#include "script/value.h"

#define TYPE_BIT(type) (1ULL << (type))
#define ON(name) TYPE_BIT(SCRIPT_##name)
#define ON_NUMBERS (ON(BYTE) | ON(SHORT) | ON(INT) | ON(LONG) | ON(FLOAT) | ON(DOUBLE))
#define ON_ANY (TYPE_BIT(SCRIPT_TYPE_COUNT) - 1 - ON(NULL))
#define ON_LISTS (ON(LIST) | ON(DOC_VALUES))
#define ON_COLLECTIONS (ON_LISTS | ON(SET))
#define ON_ITERABLES (ON_COLLECTIONS | ON(ARRAY) | ON(DOC_FIELD))
#define ON_CALENDARS (ON(DATE) | ON(LOCAL_DATE) | ON(LOCAL_DATE_TIME))
#define ON_TEMPORALS (ON_CALENDARS | ON(INSTANT))

typedef struct ScriptClass {
    const char *name;
    uint64_t holds;     /* The types of its values. */
    ScriptType plain;   /* The primitive that it is or boxes, or null. */
    const char *parent; /* Of an exception. */
    ErrorKind kind;     /* Of an exception. */
} ScriptClass;

extern const ScriptClass array_class;

/* NULL when there is none. */
const ScriptClass *class_find(Str name);
const ScriptClass *class_of_primitive(ScriptType type);
bool class_extends(const ScriptClass *exception, const ScriptClass *ancestor);
/* Such as `int` or `String`. */
const char *type_name(ScriptType type);

static inline bool class_is_primitive(const ScriptClass *target)
{
    return !(target->holds & ON(NULL));
}

/* Whether Java converts between two primitives without a cast. */
static inline bool type_widens(ScriptType from, ScriptType to)
{
    return from == to ||
           (from >= SCRIPT_BYTE && from < to && to != SCRIPT_CHAR && to <= SCRIPT_DOUBLE);
}
