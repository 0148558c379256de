/* Parsed JSON: a flat array of tokens in document order, each followed by its children. */
#pragma once
#include "base/arena.h"

typedef enum JsonType {
    JSON_NULL,
    JSON_BOOL,
    JSON_INT,  /* Written without fraction or exponent, and fits int64. */
    JSON_REAL, /* Any other number. `text` keeps all its digits. */
    JSON_STRING,
    JSON_ARRAY,
    JSON_OBJECT,
} JsonType;

typedef struct Json {
    JsonType type;
    uint32_t len;    /* Members or elements. */
    uint32_t span;   /* Tokens in this value, itself included. */
    uint32_t offset; /* Of the value's first byte in the input. */
    Str key;         /* Unescaped. Its `ptr` is NULL unless this is a member of an object. */
    Str text;        /* Of a string: unescaped. Of anything else, containers too: as written. */
    union {
        bool boolean;
        int64_t integer;
        double real;
    };
} Json;

enum { JSON_MAX_DEPTH = 200, JSON_PADDING = 64 };

/* Tokens point into `text` and `arena`. JSON_PADDING readable bytes must follow `text`, as they do
 * in a Buf or a request body. Refuses duplicate keys, bad UTF-8 and trailing content with
 * ERR_CONTENT_PARSE and a reason that opens `[line:column]`. */
const Json *json_parse_padded(Arena *arena, Str text, Error *err);
/* Copies `text` into the arena first. */
const Json *json_parse(Arena *arena, Str text, Error *err);

typedef struct JsonPlace {
    unsigned line, column;
} JsonPlace;
JsonPlace json_place(Str input, size_t offset);

/* Members of an object, or elements of an array. Nothing for a scalar. */
#define JSON_FOR_EACH(child, parent) \
    for (const Json *child = (parent) + 1; child < (parent) + (parent)->span; child += child->span)

/* NULL if absent, or if `object` is NULL or no object. */
const Json *json_get(const Json *object, const char *key);
const Json *json_get_str(const Json *object, Str key);
/* STR_NONE or false unless that member is a string, or true. */
Str json_get_text(const Json *object, const char *key);
bool json_get_flag(const Json *object, const char *key);

static inline bool json_key_is(const Json *member, const char *key)
{
    return str_is(member->key, key);
}

static inline bool json_is_container(const Json *value)
{
    return value->type == JSON_ARRAY || value->type == JSON_OBJECT;
}

/* A string token, for text that came from a URL or a query string. */
static inline Json json_of_string(Str key, Str text)
{
    return (Json){.type = JSON_STRING, .span = 1, .key = key, .text = text};
}

/* Elasticsearch's name for the token, such as START_OBJECT or VALUE_STRING. */
const char *json_token_name(const Json *value);

/* Readers of request options. Like Elasticsearch they take "5" for 5 and 5 for "5". Their errors
 * name the member's key. */
bool json_expect(const Json *value, JsonType type, Error *err);
bool json_read_string(const Json *value, Str *out, Error *err);
bool json_read_bool(const Json *value, bool *out, Error *err);
bool json_read_int64(const Json *value, int64_t *out, Error *err);
bool json_read_int(const Json *value, int min, int max, int *out, Error *err);
bool json_read_double(const Json *value, double *out, Error *err);
bool json_read_float(const Json *value, float *out, Error *err);
/* One string, or an array of them. */
bool json_read_strings(const Json *value, Arena *arena, StrList *out, Error *err);
/* One of the NULL-terminated `names`, in any letter case; `out` is its index. */
bool json_read_choice(const Json *value, const char *const *names, int *out, Error *err);
