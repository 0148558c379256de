/* What the body of a request may hold, as a table. Errors name the member, and never quote a value
 * that may be a secret. */
#pragma once
#include "json/json.h"

typedef enum ShapeType {
    SHAPE_TEXT,
    SHAPE_BOOL,
    SHAPE_COUNT,
    SHAPE_DATE,
    SHAPE_CRON,
    SHAPE_TEXTS,
    SHAPE_OBJECT,
    SHAPE_LIST, /* Of objects, if it has `members`. */
    SHAPE_MAP,  /* An object of objects. */
    SHAPE_CONTAINER,
    SHAPE_ANY,
} ShapeType;

enum { SHAPE_REQUIRED = 1, SHAPE_NULLABLE = 2 };

/* A member. A list of them ends with a zeroed one. */
typedef struct Shape {
    const char *name;
    ShapeType type;
    unsigned flags;
    const struct Shape *members; /* NULL for any. */
    const char *const *choices;  /* Of a text, ending with NULL; or NULL for any. */
} Shape;

extern const Shape no_members[];

#define SHAPES(...) ((const Shape[]){__VA_ARGS__, {0}})
#define SHAPE_CHOICES(...) .choices = ((const char *const[]){__VA_ARGS__, NULL})

enum { RECORD_BYTES_MAX = 512 * 1024, RECORD_TOKENS_MAX = 20000, RECORD_DEPTH_MAX = 32 };

/* Also bounds the size and the depth of `body`. */
bool shape_check(const Shape *members, const Json *body, Error *err);
/* The place of `text` among `choices`, or -1. */
int shape_choice(const char *const *choices, Str text);
bool shape_check_choice(const char *name, const char *const *choices, Str text, Error *err);
