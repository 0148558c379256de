/* Search templates, and `_render/template`. */
#include "rest/search/template.h"
#include "script/mustache/template.h"
#include "json/compose.h"

static bool read_member(const Json *member, Arena *arena, SearchTemplate *template, Error *err)
{
    if (json_key_is(member, "source") || json_key_is(member, "inline") ||
        json_key_is(member, "template"))
        return mustache_read_source(member, arena, &template->script.source, err);
    if (json_key_is(member, "id"))
        return json_read_string(member, &template->script.id, err);
    if (json_key_is(member, "params"))
        return json_expect(template->script.params = member, JSON_OBJECT, err);
    if (json_key_is(member, "explain"))
        return json_read_bool(member, &template->explain, err);
    if (json_key_is(member, "profile"))
        return json_read_bool(member, &template->profile, err);
    return error_set(err, ERR_CONTENT_PARSE, "[search_template] unknown field [%.*s]",
                     STR_ARG(member->key));
}

bool search_template_read(RestCall *call, const Json *body, SearchTemplate *template, Error *err)
{
    *template = (SearchTemplate){0};
    JSON_FOR_EACH(member, body)
        if (!read_member(member, call->arena, template, err))
            return false;
    if (rest_param(call, "id").ptr)
        template->script =
            (ScriptSpec){.id = rest_param(call, "id"), .params = template->script.params};
    if (!template->script.source.len == !template->script.id.len)
        return error_invalid_request(err, "%s",
                                     template->script.id.len
                                         ? "a template has either [source] or [id]"
                                         : "template is missing");
    return rest_param_bool(call, "explain", &template->explain, err) &&
           rest_param_bool(call, "profile", &template->profile, err);
}

const Json *search_template_render(RestCall *call, const SearchTemplate *template, Error *err)
{
    const Mustache *compiled = mustache_compile_spec(call->arena, &template->script, err);
    MustacheScope scope = {.data = template->script.params};
    const Json *body =
        compiled ? mustache_render_json(compiled, &scope, &call->task, call->arena, err) : NULL;
    if (!body || !json_expect(body, JSON_OBJECT, err))
        return NULL;
    if (!template->explain && !template->profile)
        return body;
    JsonWriter out = {0};
    json_begin_object(&out);
    JSON_FOR_EACH(member, body) {
        if ((template->explain && json_key_is(member, "explain")) ||
            (template->profile && json_key_is(member, "profile")))
            continue;
        json_key_str(&out, member->key);
        json_value(&out, member);
    }
    if (template->explain)
        json_put_bool(&out, "explain", true);
    if (template->profile)
        json_put_bool(&out, "profile", true);
    json_end_object(&out);
    return json_from_writer(call->arena, &out, err);
}

static bool render(RestCall *call, Error *err)
{
    SearchTemplate template;
    const Json *body = rest_body(call, err);
    if (!body || !search_template_read(call, body, &template, err) ||
        !(body = search_template_render(call, &template, err)))
        return false;
    json_begin_object(&call->out);
    json_put_value(&call->out, "template_output", body);
    json_end_object(&call->out);
    return true;
}

ROUTE_LIST(render_routes,
           {HTTP_GET | HTTP_POST, "/_render/template", render, BODY_REQUIRED, "", NEED_READ},
           {HTTP_GET | HTTP_POST, "/_render/template/{id}", render, BODY_OPTIONAL, "", NEED_READ});
