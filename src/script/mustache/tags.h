/* A compiled template: its tags in order, each section followed by what it holds. */
#pragma once
#include "base/vec.h"
#include "script/mustache/template.h"

typedef enum TagKind {
    TAG_TEXT,
    TAG_VALUE,
    TAG_RAW_VALUE,
    TAG_SECTION,
    TAG_INVERTED,
    TAG_TO_JSON,
    TAG_JOIN,
    TAG_URL,
} TagKind;

typedef struct Tag {
    TagKind kind;
    Str text;      /* The literal text, or the name of a value. */
    Str delimiter; /* Of a join. */
    size_t span;   /* Tags in this one, itself included. */
} Tag;

struct Mustache {
    VEC(Tag) tags;
};
