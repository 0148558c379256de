#include "ingest/template.h"

bool text_template_compile(TextTemplate *template, Str text, Arena *arena, Error *err)
{
    *template = (TextTemplate){.text = text};
    return !str_contains(text, STR("{{")) ||
           (template->mustache = mustache_compile(arena, text, err));
}

/* Only the fields whose names occur in the template, so that the rest is never copied. */
static const Json *visible_fields(Str template, IngestDoc *doc, Error *err)
{
    ScriptValue fields = script_new_map(doc->values), key, value;
    for (uint32_t cursor = 0; script_map_next(doc->ctx, &cursor, &key, &value);)
        if (key.type == SCRIPT_STRING && str_contains(template, script_str(key)))
            script_map_put(doc->values, fields, script_str(key), value);
    if (str_contains(template, STR("_source")))
        script_map_put(doc->values, fields, STR("_source"), doc->ctx);
    if (str_contains(template, STR("_ingest")))
        script_map_put(doc->values, fields, STR("_ingest"), doc->ingest);
    return ingest_doc_json(doc, fields, err);
}

bool text_template_render(const TextTemplate *template, IngestDoc *doc, Str *text, Error *err)
{
    *text = template->text;
    if (!template->mustache)
        return true;
    MustacheScope scope = {.data = visible_fields(template->text, doc, err)};
    Buf *out = &doc->text.buf;
    out->len = 0;
    if (!scope.data || !task_check(doc->task, err) ||
        !mustache_render(template->mustache, &scope, MUSTACHE_AS_JSON, doc->task, out, err))
        return false;
    *text = arena_copy_str(doc->scratch, buf_str(out));
    return true;
}

bool value_template_compile(ValueTemplate *template, const Json *json, Arena *arena, Error *err)
{
    *template = (ValueTemplate){json, arena_array(arena, TextTemplate, json->span),
                                arena_array(arena, TextTemplate, json->span)};
    for (uint32_t i = 0; i < json->span; i++)
        if (!text_template_compile(&template->keys[i], json[i].key, arena, err) ||
            (json[i].type == JSON_STRING &&
             !text_template_compile(&template->texts[i], json[i].text, arena, err)))
            return false;
    return true;
}

static bool render_token(const ValueTemplate *template, const Json *token, IngestDoc *doc,
                         ScriptValue *value, Error *err)
{
    Str text;
    if (token->type == JSON_STRING) {
        if (!text_template_render(&template->texts[token - template->json], doc, &text, err))
            return false;
        *value = script_string(text);
        return true;
    }
    *value = token->type == JSON_OBJECT  ? script_new_map(doc->values)
             : token->type == JSON_ARRAY ? script_new_list(doc->values, NULL, 0)
                                         : script_from_json(doc->values, token);
    JSON_FOR_EACH(child, token) {
        ScriptValue item;
        if (!text_template_render(&template->keys[child - template->json], doc, &text, err) ||
            !render_token(template, child, doc, &item, err))
            return false;
        if (token->type == JSON_OBJECT)
            script_map_put(doc->values, *value, text, item);
        else
            script_list_add(doc->values, *value, item);
    }
    return true;
}

bool value_template_render(const ValueTemplate *template, IngestDoc *doc, ScriptValue *value,
                           Error *err)
{
    return render_token(template, template->json, doc, value, err);
}
