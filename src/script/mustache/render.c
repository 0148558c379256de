#include "script/mustache/tags.h"
#include "json/writer.h"
#include <ctype.h>
#include <stdio.h>

enum { STEPS_PER_CHECK = 4096 };

typedef struct Renderer {
    MustacheEscape escape;
    Task *task;
    Buf *out;
    size_t start;              /* Of this template's output. */
    size_t steps, next_check;  /* Tags rendered and members passed over. */
    JsonWriter value, escaped; /* Scratch. */
    Json size;                 /* What `list.size` stands for, until the next look-up. */
    char size_text[16];
    Error *err;
} Renderer;

static const Json *child_named(Renderer *renderer, const Json *parent, Str name)
{
    if (!parent || !json_is_container(parent))
        return NULL;
    renderer->steps += parent->len;
    if (parent->type == JSON_OBJECT)
        return json_get_str(parent, name);
    if (str_is(name, "size")) {
        int len = snprintf(renderer->size_text, sizeof renderer->size_text, "%u", parent->len);
        renderer->size = (Json){JSON_INT, .span = 1, .text = {renderer->size_text, (size_t)len}};
        return &renderer->size;
    }
    int64_t index;
    if (!str_to_int64(name, &index))
        return NULL;
    JSON_FOR_EACH(element, parent)
        if (index-- == 0)
            return element;
    return NULL;
}

/* A key may itself have dots. */
static const Json *follow(Renderer *renderer, const Json *value, Str path)
{
    for (Str first; value;) {
        const Json *whole = child_named(renderer, value, path);
        if (whole || !str_split_next(&path, '.', &first) || path.len == 0)
            return whole;
        value = child_named(renderer, value, first);
    }
    return NULL;
}

static const Json *look_up(Renderer *renderer, const MustacheScope *scope, Str name)
{
    const Json *found = str_is(name, ".") ? scope->data : NULL;
    for (; !found && scope; scope = scope->outer)
        found = follow(renderer, scope->data, name);
    return found;
}

static bool is_false(const Json *value)
{
    return !value || value->type == JSON_NULL || (value->type == JSON_BOOL && !value->boolean) ||
           (value->type == JSON_STRING && value->text.len == 0) ||
           (value->type == JSON_ARRAY && value->len == 0);
}

static bool within_limits(Renderer *renderer)
{
    if (renderer->out->len - renderer->start > MUSTACHE_MAX_OUTPUT)
        return error_set(renderer->err, ERR_SCRIPT, "a template may render at most [%d] bytes",
                         MUSTACHE_MAX_OUTPUT);
    if (++renderer->steps < renderer->next_check)
        return true;
    renderer->next_check = renderer->steps + STEPS_PER_CHECK;
    if (renderer->steps > MUSTACHE_MAX_STEPS)
        return error_set(renderer->err, ERR_SCRIPT, "a template may take at most [%d] steps",
                         MUSTACHE_MAX_STEPS);
    return task_check(renderer->task, renderer->err);
}

static void put_value(Renderer *renderer, const Json *value, MustacheEscape escape)
{
    if (!value || value->type == JSON_NULL)
        return;
    Str text = value->text;
    if (json_is_container(value)) {
        json_rewind(&renderer->value, (JsonMark){0});
        json_value(&renderer->value, value);
        text = buf_str(&renderer->value.buf);
    }
    if (escape == MUSTACHE_AS_JSON) {
        json_rewind(&renderer->escaped, (JsonMark){0});
        json_string(&renderer->escaped, text);
        text = str_slice(buf_str(&renderer->escaped.buf), 1, renderer->escaped.buf.len - 1);
    }
    buf_append_str(renderer->out, text);
}

static bool put_joined(Renderer *renderer, const Json *list, Str delimiter)
{
    if (!list || list->type != JSON_ARRAY) {
        put_value(renderer, list, renderer->escape);
        return true;
    }
    JSON_FOR_EACH(element, list) {
        if (element > list + 1)
            buf_append_str(renderer->out, delimiter);
        put_value(renderer, element, renderer->escape);
        if (!within_limits(renderer))
            return false;
    }
    return true;
}

/* Rewrites the output from `start` on as HTML forms encode it. */
static void encode_form(Renderer *renderer, size_t start)
{
    Buf *plain = &renderer->value.buf, *out = renderer->out;
    plain->len = 0;
    buf_append_str(plain, str_skip(buf_str(out), start));
    out->len = start;
    for (size_t i = 0; i < plain->len; i++) {
        unsigned char byte = (unsigned char)plain->data[i];
        if (isalnum(byte) || (byte && strchr(".-*_ ", byte)))
            buf_append_char(out, (char)(byte == ' ' ? '+' : byte));
        else
            buf_format(out, "%%%02X", byte);
    }
    renderer->steps += plain->len;
}

static bool render_tags(Renderer *renderer, const Tag *tags, size_t count,
                        const MustacheScope *scope);

static bool render_content(Renderer *renderer, const Tag *section, const MustacheScope *scope)
{
    return within_limits(renderer) && render_tags(renderer, section + 1, section->span - 1, scope);
}

static bool render_section(Renderer *renderer, const Tag *tag, const Json *value,
                           const MustacheScope *scope)
{
    if (value->type != JSON_ARRAY)
        return render_content(renderer, tag, &(MustacheScope){value, scope});
    JSON_FOR_EACH(element, value)
        if (!render_content(renderer, tag, &(MustacheScope){element, scope}))
            return false;
    return true;
}

static bool render_url(Renderer *renderer, const Tag *tag, const MustacheScope *scope)
{
    size_t start = renderer->out->len;
    MustacheEscape escape = renderer->escape;
    renderer->escape = MUSTACHE_AS_TEXT;
    if (!render_content(renderer, tag, scope))
        return false;
    renderer->escape = escape;
    encode_form(renderer, start);
    return true;
}

static bool render_tag(Renderer *renderer, const Tag *tag, const MustacheScope *scope)
{
    if (tag->kind == TAG_TEXT) {
        buf_append_str(renderer->out, tag->text);
        return true;
    }
    if (tag->kind == TAG_URL)
        return render_url(renderer, tag, scope);
    const Json *value = look_up(renderer, scope, tag->text);
    if (tag->kind == TAG_SECTION)
        return is_false(value) || render_section(renderer, tag, value, scope);
    if (tag->kind == TAG_INVERTED)
        return !is_false(value) || render_content(renderer, tag, scope);
    if (tag->kind == TAG_JOIN)
        return put_joined(renderer, value, tag->delimiter);
    bool verbatim = tag->kind == TAG_RAW_VALUE ||
                    (tag->kind == TAG_TO_JSON && value && json_is_container(value));
    put_value(renderer, value, verbatim ? MUSTACHE_AS_TEXT : renderer->escape);
    return true;
}

static bool render_tags(Renderer *renderer, const Tag *tags, size_t count,
                        const MustacheScope *scope)
{
    for (size_t i = 0; i < count; i += tags[i].span)
        if (!render_tag(renderer, &tags[i], scope) || !within_limits(renderer))
            return false;
    return true;
}

bool mustache_render(const Mustache *template, const MustacheScope *scope, MustacheEscape escape,
                     Task *task, Buf *out, Error *err)
{
    Renderer renderer = {escape, task, out, out->len, .err = err};
    bool ok = render_tags(&renderer, template->tags.items, template->tags.len, scope);
    buf_free(&renderer.value.buf);
    buf_free(&renderer.escaped.buf);
    return ok;
}

const Json *mustache_render_json(const Mustache *template, const MustacheScope *scope, Task *task,
                                 Arena *arena, Error *err)
{
    Buf text = {.budget = &task->budget};
    const Json *json = mustache_render(template, scope, MUSTACHE_AS_JSON, task, &text, err)
                           ? json_parse(arena, buf_str(&text), err)
                           : NULL;
    buf_free(&text);
    return json;
}
