/* The text is the writer's own, so it is compact and well formed. It is not given to the parser,
 * which would walk the children too, and refuse a child that is named `key`. */
#include "agg/pipeline/hooks.h"
#include "agg/pipeline/pipeline.h"
#include "json/number.h"

void **shown_begin_children(AggRender *render, Error *err)
{
    Shown *shown = render->shown;
    size_t count = shown->scope->children.len + shown->scope->pipelines.len;
    void **slots = agg_array(render->arena, void *, count + 1, err);
    if (!slots || !agg_reserve(render->arena, &shown->buckets, shown->buckets.len + 1, err))
        return NULL;
    shown->buckets.items[shown->buckets.len] =
        (ShownBucket){.slots = slots,
                      .place = (uint32_t)shown->buckets.len,
                      .children_start = render->out->buf.len};
    shown->buckets.len++;
    return slots;
}

void shown_end_children(AggRender *render)
{
    Shown *shown = render->shown;
    shown->buckets.items[shown->buckets.len - 1].children_end = render->out->buf.len;
}

typedef struct Scanner {
    Str text; /* Terminated. */
    size_t at;
    size_t origin; /* Of the text in the output. */
} Scanner;

static char peek(const Scanner *scan)
{
    return scan->text.ptr[scan->at];
}

static void skip(Scanner *scan, char expected)
{
    scan->at += peek(scan) == expected;
}

/* A value, or a member's name. */
static Str take(Scanner *scan)
{
    const char *start = scan->text.ptr + scan->at, *at = start;
    for (size_t depth = 0; *at; at++) {
        if (*at == '"') {
            for (at++; *at != '"'; at++)
                at += *at == '\\';
        } else if (*at == '{' || *at == '[') {
            depth++;
        } else if (*at == '}' || *at == ']') {
            if (depth-- == 0)
                break;
        } else if (depth == 0 && (*at == ',' || *at == ':')) {
            break;
        }
    }
    scan->at += (size_t)(at - start);
    return (Str){start, (size_t)(at - start)};
}

static Str take_name(Scanner *scan)
{
    skip(scan, ',');
    Str name = take(scan);
    skip(scan, ':');
    return name;
}

static void read_members(Scanner *scan, ShownBucket *bucket)
{
    for (;;) {
        if (scan->origin + scan->at == bucket->children_start)
            scan->at = bucket->children_end - scan->origin;
        if (peek(scan) == '}' || !peek(scan))
            return;
        Str name = take_name(scan), value = take(scan);
        if (str_equals(name, STR("\"doc_count\"")))
            str_to_int64(value, &bucket->doc_count);
        else if (str_equals(name, STR("\"key\"")))
            bucket->key = value;
        else if (str_equals(name, STR("\"key_as_string\"")))
            bucket->key_text = value;
    }
}

static void read_bucket(Scanner *scan, ShownBucket *bucket)
{
    skip(scan, ',');
    size_t start = scan->at;
    if (peek(scan) == '"')
        bucket->key = bucket->key_text = take_name(scan);
    skip(scan, '{');
    read_members(scan, bucket);
    bucket->text = str_slice(scan->text, start, scan->at);
    skip(scan, '}');
}

bool shown_read(Shown *shown, size_t start, AggRender *render, Error *err)
{
    bool is_single = shown->agg->type->family == AGG_SINGLE_BUCKET;
    Str written = str_skip(buf_str(&render->out->buf), start);
    if (is_single && shown->buckets.len == 1)
        written.len = shown->buckets.items[0].children_start - start;
    char *copy = agg_raw_array(render->arena, char, written.len + 1, err);
    if (!copy)
        return false;
    *(char *)mempcpy(copy, written.ptr, written.len) = '\0';
    Scanner scan = {{copy, written.len}, 0, start};
    if (is_single) {
        ShownBucket head = {0};
        scan.origin = 1;
        read_members(&scan, &head);
        VEC_FOR_EACH(bucket, &shown->buckets)
            bucket->doc_count = head.doc_count;
        return true;
    }
    while (peek(&scan) && !str_equals(take_name(&scan), STR("\"buckets\"")))
        take(&scan);
    scan.at += peek(&scan) != '\0';
    shown->opening = str_slice(scan.text, 0, scan.at);
    VEC_FOR_EACH(bucket, &shown->buckets)
        read_bucket(&scan, bucket);
    shown->closing = str_skip(scan.text, scan.at);
    return peek(&scan) == ']' || peek(&scan) == '}' ||
           agg_option_unsupported(shown->agg->type->name, "pipeline aggregations", err);
}

Str shown_key_text(const ShownBucket *bucket, Arena *arena)
{
    Str json = bucket->key_text.len ? bucket->key_text : bucket->key;
    if (json.len == 0)
        return arena_format(arena, "%u", bucket->place);
    if (json.ptr[0] != '"')
        return json;
    Error ignored;
    const Json *parsed =
        str_find(json, '\\') == STR_NOT_FOUND ? NULL : json_parse(arena, json, &ignored);
    return parsed ? parsed->text : str_slice(json, 1, json.len - 1);
}

bool shown_key_number(const ShownBucket *bucket, double *number)
{
    int64_t integer;
    if (!str_to_int64(bucket->key, &integer))
        return bucket->key.len > 0 && number_parse_double(bucket->key, number);
    *number = (double)integer;
    return true;
}
