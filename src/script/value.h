/* What a script computes with. A value is 16 bytes and is passed by copy; its text and containers
 * belong to the ScriptRun that made them. */
#pragma once
#include "json/writer.h"

typedef struct ScriptRun ScriptRun;
typedef struct ScriptList ScriptList;
typedef struct ScriptMap ScriptMap;

typedef enum ScriptType {
    SCRIPT_NULL,
    SCRIPT_BOOLEAN,
    /* The numbers, in the order in which they widen. Up to SCRIPT_LONG they are in `integer`. */
    SCRIPT_BYTE,
    SCRIPT_SHORT,
    SCRIPT_CHAR,
    SCRIPT_INT,
    SCRIPT_LONG,
    SCRIPT_FLOAT,
    SCRIPT_DOUBLE,
    SCRIPT_STRING,
    SCRIPT_LIST,
    SCRIPT_ARRAY, /* Also in `list`. */
    SCRIPT_SET,   /* In `map`, as its keys. */
    SCRIPT_MAP,
    SCRIPT_DATE,
    SCRIPT_INSTANT,
    SCRIPT_LOCAL_DATE,
    SCRIPT_LOCAL_DATE_TIME,
    SCRIPT_DURATION,
    SCRIPT_ZONE,
    SCRIPT_FORMATTER,
    SCRIPT_ENUM,
    SCRIPT_GEO_POINT,
    SCRIPT_BUILDER,
    SCRIPT_ENTRY,
    SCRIPT_ITERATOR,
    SCRIPT_STREAM,
    SCRIPT_COLLECTOR,
    SCRIPT_OPTIONAL,
    SCRIPT_FUNCTION,
    SCRIPT_PATTERN,
    SCRIPT_MATCHER,
    SCRIPT_EXCEPTION,
    SCRIPT_DOC,
    SCRIPT_DOC_VALUES,
    SCRIPT_DOC_FIELD,
    SCRIPT_SOURCE_FIELD,
    SCRIPT_METADATA,
    SCRIPT_TYPE_COUNT,
} ScriptType;

typedef struct ScriptValue {
    uint8_t type; /* A ScriptType. */
    /* Of a string: it is ASCII. Of an array: the type of its elements. Of a set: a MapView. */
    uint8_t detail;
    union {
        uint16_t zone; /* Of a date: its place among the run's zones. */
        /* Of a string: the lead surrogate that its last `?` stands for, or the trail surrogate of
         * its first. Joining the two gives their character. */
        uint16_t half;
    };
    /* Of a string: bytes of UTF-8. Of a date: nanoseconds within `integer`, its millisecond. Of a
     * double from JSON: its place among the run's spellings. */
    uint32_t len;
    union {
        int64_t integer; /* A boolean is 0 or 1. */
        double real;     /* A float too. */
        const char *text;
        ScriptList *list;
        ScriptMap *map;
        void *object;
        const void *constant;
    };
} ScriptValue;

struct ScriptList {
    ScriptValue *items;
    uint32_t len, capacity;
    bool lasting; /* It is part of `params`. */
};

static inline ScriptValue script_null(void)
{
    return (ScriptValue){.type = SCRIPT_NULL};
}

static inline ScriptValue script_boolean(bool value)
{
    return (ScriptValue){.type = SCRIPT_BOOLEAN, .integer = value};
}

static inline ScriptValue script_int(int32_t value)
{
    return (ScriptValue){.type = SCRIPT_INT, .integer = value};
}

static inline ScriptValue script_long(int64_t value)
{
    return (ScriptValue){.type = SCRIPT_LONG, .integer = value};
}

static inline ScriptValue script_double(double value)
{
    return (ScriptValue){.type = SCRIPT_DOUBLE, .real = value};
}

static inline bool script_is_number(ScriptValue value)
{
    return value.type >= SCRIPT_BYTE && value.type <= SCRIPT_DOUBLE;
}

static inline bool script_is_integer(ScriptValue value)
{
    return value.type >= SCRIPT_BYTE && value.type <= SCRIPT_LONG;
}

/* Of a number. */
static inline double script_real(ScriptValue value)
{
    return value.type >= SCRIPT_FLOAT ? value.real : (double)value.integer;
}

/* Of a string. */
static inline Str script_str(ScriptValue value)
{
    return (Str){value.text, value.len};
}

typedef struct ScriptPoint {
    double lat, lon;
} ScriptPoint;

ScriptValue script_point(ScriptRun *run, ScriptPoint point);
/* A string with its own copy of `text`. */
ScriptValue script_copy_string(ScriptRun *run, Str text);
/* Borrows `text`. */
ScriptValue script_string(Str text);
/* Borrows the tokens' text. */
ScriptValue script_from_json(ScriptRun *run, const Json *json);
/* Numbers that came from script_from_json unchanged are written as they were. Fails on a value that
 * holds itself, or that JSON cannot express. */
bool script_write_json(ScriptRun *run, ScriptValue value, JsonWriter *out, Error *err);
/* Java's String.valueOf. The text lives as long as the run's values. */
bool script_text(ScriptRun *run, ScriptValue value, Str *text, Error *err);
/* A number's value, a boolean's 0 or 1, or a date's epoch milliseconds. */
bool script_to_double(ScriptRun *run, ScriptValue value, double *number, Error *err);
/* The elements of a list, array, set or `doc['field']`; any other value is its own only element. */
bool script_elements(ScriptRun *run, ScriptValue value, const ScriptList **list, Error *err);

ScriptValue script_new_list(ScriptRun *run, const ScriptValue *items, size_t count);
/* Maps keep their keys in the order of insertion. */
ScriptValue script_new_map(ScriptRun *run);
/* Null when absent. */
ScriptValue script_map_get(ScriptRun *run, ScriptValue map, Str key);
/* Borrows `key`. */
void script_map_put(ScriptRun *run, ScriptValue map, Str key, ScriptValue value);
/* Walks a map. `cursor` starts at 0. */
bool script_map_next(ScriptValue map, uint32_t *cursor, ScriptValue *key, ScriptValue *value);
