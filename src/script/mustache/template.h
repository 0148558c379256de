/* Mustache templates, with the functions `toJson`, `join` and `url`. A compiled template is
 * constant, and may be shared between threads. */
#pragma once
#include "base/buf.h"
#include "base/task.h"
#include "script/script.h"
#include "json/json.h"

enum { MUSTACHE_MAX_DEPTH = 100, MUSTACHE_MAX_OUTPUT = 32 << 20, MUSTACHE_MAX_STEPS = 50000000 };

typedef struct Mustache Mustache;

/* The result points into `source`. Bad syntax is ERR_SCRIPT. */
const Mustache *mustache_compile(Arena *arena, Str source, Error *err);
/* A template's `source`: text, or an object that stands for its JSON. */
bool mustache_read_source(const Json *value, Arena *arena, Str *source, Error *err);
/* Of a stored template, or of an inline one. */
const Mustache *mustache_compile_spec(Arena *arena, const ScriptSpec *spec, Error *err);

/* The values that names stand for. A name that `data` lacks is looked for in `outer`. */
typedef struct MustacheScope {
    const Json *data; /* May be NULL. */
    const struct MustacheScope *outer;
} MustacheScope;

typedef enum MustacheEscape { MUSTACHE_AS_JSON, MUSTACHE_AS_TEXT } MustacheEscape;

/* Appends to `out`. */
bool mustache_render(const Mustache *template, const MustacheScope *scope, MustacheEscape escape,
                     Task *task, Buf *out, Error *err);
/* The output must be one JSON value, which lives in `arena`. */
const Json *mustache_render_json(const Mustache *template, const MustacheScope *scope, Task *task,
                                 Arena *arena, Error *err);
