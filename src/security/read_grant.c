#include "security/read_grant.h"
#include "query/lookup.h"
#include "query/query.h"
#include "script/mustache/tags.h"
#include "json/compose.h"

static bool read_patterns(const Json *member, Arena *arena, StrList *patterns, Error *err)
{
    if (!json_read_strings(member, arena, patterns, err))
        return false;
    VEC_FOR_EACH(pattern, patterns)
        if (str_starts_with(*pattern, STR("/")) || str_find(*pattern, '?') != STR_NOT_FOUND ||
            str_find(*pattern, '\\') != STR_NOT_FOUND)
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "the pattern [%.*s] is not supported in [field_security], whose only "
                             "wildcard is [*]",
                             STR_ARG(*pattern));
    return true;
}

static bool read_field_grant(const Json *json, Arena *arena, FieldGrant *grant, Error *err)
{
    if (!json_expect(json, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, json) {
        StrList *patterns = json_key_is(member, "grant")    ? &grant->grant
                            : json_key_is(member, "except") ? &grant->except
                                                            : NULL;
        if (!patterns)
            return error_set(err, ERR_PARSE, "[field_security] has no option [%.*s]",
                             STR_ARG(member->key));
        if (!read_patterns(member, arena, patterns, err))
            return false;
    }
    return json_get(json, "grant") || error_set(err, ERR_PARSE, "[field_security] needs [grant]");
}

static bool grants_every_field(const FieldGrant *grant)
{
    bool all = false;
    VEC_FOR_EACH(pattern, &grant->grant)
        all |= str_is(*pattern, "*");
    return all && grant->except.len == 0;
}

FieldMask read_limits_mask(const ReadLimits *limits, Arena *arena)
{
    FieldMask mask = {0};
    VEC_FOR_EACH(grants, limits) {
        FieldGrants set = {0};
        bool all = false;
        VEC_FOR_EACH(each, grants) {
            FieldGrant grant = {0};
            Error grants_nothing;
            if (each->field_security &&
                read_field_grant(each->field_security, arena, &grant, &grants_nothing))
                vec_push(arena, &set, grant);
            else
                grant = (FieldGrant){0};
            all |= !each->field_security || grants_every_field(&grant);
        }
        if (!all)
            vec_push(arena, &mask, set);
    }
    return mask;
}

/* A user's values must stay values, so none may be written where its quotes would count. */
static bool check_tags(const Mustache *template, Error *err)
{
    bool in_string = false;
    VEC_FOR_EACH(tag, &template->tags) {
        for (size_t i = 0; tag->kind == TAG_TEXT && i < tag->text.len; i++) {
            in_string ^= tag->text.ptr[i] == '"';
            i += tag->text.ptr[i] == '\\';
        }
        if (tag->kind == TAG_RAW_VALUE || (tag->kind == TAG_TO_JSON && in_string))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "%s is not supported in a role's query, as [%.*s] could rewrite it",
                             in_string && tag->kind == TAG_TO_JSON ? "[toJson] between quotes"
                                                                   : "an unescaped value",
                             STR_ARG(tag->text));
    }
    return true;
}

typedef struct RoleQuery {
    const Json *json;
    const Mustache *template; /* NULL unless `json` is one. */
    const Json *params;
} RoleQuery;

static bool read_query(const Json *written, Arena *arena, RoleQuery *query, Error *err)
{
    const Json *json =
        written->type == JSON_STRING ? json_parse(arena, written->text, err) : written;
    *query = (RoleQuery){.json = json};
    if (!json || !json_expect(json, JSON_OBJECT, err))
        return false;
    const Json *template = json->len == 1 ? json_get(json, "template") : NULL;
    ScriptSpec spec;
    if (!template)
        return true;
    if (!script_spec_parse(template, &spec, err) ||
        !(query->template = mustache_compile_spec(arena, &spec, err)))
        return false;
    query->params = spec.params;
    return check_tags(query->template, err);
}

/* `user` may be NULL. */
static const Json *render(const RoleQuery *query, const Json *user, Task *task, Arena *arena,
                          Error *err)
{
    if (!query->template)
        return query->json;
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_value(&out, "_user", user);
    json_end_object(&out);
    MustacheScope params = {query->params, NULL},
                  scope = {json_from_writer(arena, &out, err), &params};
    return scope.data ? mustache_render_json(query->template, &scope, task, arena, err) : NULL;
}

static bool check_query(const Json *written, Arena *scratch, Error *err)
{
    RoleQuery query;
    if (!read_query(written, scratch, &query, err))
        return false;
    Task task;
    task_begin(&task, arena_budget(scratch), INT64_MAX);
    const Json *json = render(&query, NULL, &task, scratch, err);
    bool parses = json && query_parse(scratch, json, err);
    task_end(&task);
    if (lookups_take(scratch).len)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a look-up of another document is not supported in a role's query");
    /* A template may be whole only with a user's values. */
    return parses || query.template;
}

bool read_grant_check(ReadGrant grant, Arena *scratch, Error *err)
{
    return (!grant.field_security ||
            read_field_grant(grant.field_security, scratch, &(FieldGrant){0}, err)) &&
           (!grant.query || check_query(grant.query, scratch, err) ||
            error_wrap(err, ERR_ILLEGAL_ARGUMENT, "failed to parse the [query] of a role"));
}

static bool hides_documents(const ReadGrants *grants)
{
    VEC_FOR_EACH(grant, grants)
        if (!grant->query)
            return false;
    return true;
}

bool read_limits_hide_documents(const ReadLimits *limits)
{
    VEC_FOR_EACH(grants, limits)
        if (hides_documents(grants))
            return true;
    return false;
}

static bool write_grant(const ReadGrant *grant, const Caller *caller, Task *task, Arena *scratch,
                        Buf *out, Error *err)
{
    RoleQuery query;
    const Json *user = json_get(caller_description(caller), "user");
    const Json *json = read_query(grant->query, scratch, &query, err)
                           ? render(&query, user, task, scratch, err)
                           : NULL;
    if (!json || !json_expect(json, JSON_OBJECT, err))
        return false;
    if (grant->alias_filter)
        buf_format(out, "{\"bool\":{\"filter\":[%.*s,%.*s]}}", STR_ARG(json->text),
                   STR_ARG(grant->alias_filter->text));
    else
        buf_append_str(out, json->text);
    return true;
}

bool read_limits_write_query(const ReadLimits *limits, const Caller *caller, Task *task,
                             Arena *scratch, Buf *out, Error *err)
{
    buf_append_str(out, STR("{\"bool\":{\"filter\":[{\"match_all\":{}}"));
    VEC_FOR_EACH(grants, limits) {
        if (!hides_documents(grants))
            continue;
        buf_append_str(out, STR(",{\"bool\":{\"should\":[{\"match_none\":{}}"));
        VEC_FOR_EACH(grant, grants) {
            buf_append_char(out, ',');
            if (!write_grant(grant, caller, task, scratch, out, err))
                return false;
        }
        buf_append_str(out, STR("]}}"));
    }
    buf_append_str(out, STR("]}}"));
    return true;
}
