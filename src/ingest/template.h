/* Options in which Mustache tags stand for fields of the document. */
#pragma once
#include "ingest/document.h"
#include "script/mustache/template.h"

typedef struct TextTemplate {
    Str text;
    const Mustache *mustache; /* NULL if it has no tag. */
} TextTemplate;

/* Any JSON, with tags in its strings and keys. */
typedef struct ValueTemplate {
    const Json *json;
    TextTemplate *keys, *texts; /* For each token. */
} ValueTemplate;

bool text_template_compile(TextTemplate *template, Str text, Arena *arena, Error *err);
/* The text lasts until the next document. */
bool text_template_render(const TextTemplate *template, IngestDoc *doc, Str *text, Error *err);

bool value_template_compile(ValueTemplate *template, const Json *json, Arena *arena, Error *err);
/* A new value at each call. */
bool value_template_render(const ValueTemplate *template, IngestDoc *doc, ScriptValue *value,
                           Error *err);
