/* Dynamic templates: rules that give a new field its definition. */
#pragma once
#include "base/regex.h"
#include "mapping/field.h"

/* What a new field's first value looks like. */
typedef enum DetectedKind {
    DETECTED_OBJECT,
    DETECTED_STRING,
    DETECTED_LONG,
    DETECTED_DOUBLE,
    DETECTED_BOOLEAN,
    DETECTED_DATE,
    DETECTED_BINARY, /* No JSON value is, but a template may name it. */
    DETECTED_KINDS,
} DetectedKind;

typedef struct NewField {
    Str name, path;
    DetectedKind kind;
    const DateFormat *format; /* Of a date. */
} NewField;

typedef struct DynamicTemplate DynamicTemplate;

/* Starts zeroed. */
typedef struct DynamicTemplates {
    DynamicTemplate *items;
    size_t len;
    Str json; /* Empty unless they were given. */
} DynamicTemplates;

/* The type that such a field gets by default. */
const char *detected_type_name(DetectedKind kind);

bool templates_parse(DynamicTemplates *templates, const Json *array, Arena *arena, Error *err);
/* Refuses a template whose definition could not be that of any field. */
bool templates_check(const DynamicTemplates *templates, const Settings *settings, Error *err);
/* The first template that matches or, unless `wanted` is empty, the one of that name. `*found` is
 * NULL if none matches. */
bool templates_find(const DynamicTemplates *templates, const NewField *field, Str wanted,
                    Arena *scratch, const DynamicTemplate **found, Error *err);
void template_write_definition(const DynamicTemplate *template, const NewField *field,
                               JsonWriter *out);
