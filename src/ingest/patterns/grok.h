/* A grok pattern: a regular expression in which `%{NAME}`, `%{NAME:field}` and `%{NAME:field:type}`
 * stand for named patterns. Constant once compiled, and shared between threads. */
#pragma once
#include "base/map.h"
#include "base/regex.h"

enum { GROK_MAX_BYTES = 64 << 10, GROK_MAX_DEPTH = 64 };

typedef enum CaptureType {
    CAPTURE_STRING,
    CAPTURE_INT,
    CAPTURE_LONG,
    CAPTURE_FLOAT,
    CAPTURE_DOUBLE,
    CAPTURE_BOOLEAN,
} CaptureType;

typedef struct GrokCapture {
    Str field;
    CaptureType type;
    uint32_t first; /* The index of the first capture with this field. */
} GrokCapture;

typedef struct Grok {
    const Regex *regex;
    GrokCapture *items; /* The first is the regex's group 1. */
    size_t len;
} Grok;

typedef struct GrokDictionary {
    StrMap own; /* Each value is a Str. They hide the standard patterns. */
    bool ecs;
} GrokDictionary;

bool grok_compile(Grok *grok, Str pattern, const GrokDictionary *dictionary, Arena *arena,
                  Error *err);
