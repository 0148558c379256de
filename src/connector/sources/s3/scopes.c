#include "connector/sources/s3/scopes.h"

static bool read_scope(const Json *rule, Arena *arena, Scope *scope, Error *err)
{
    if (rule->type != JSON_OBJECT)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "an advanced rule of [s3] must be an object");
    JSON_FOR_EACH(member, rule) {
        bool ok;
        if (json_key_is(member, "bucket"))
            ok = json_read_string(member, &scope->bucket, err);
        else if (json_key_is(member, "prefix"))
            ok = json_read_string(member, &scope->prefix, err);
        else if (json_key_is(member, "extension"))
            ok = json_read_strings(member, arena, &scope->extensions, err);
        else
            ok = error_set(err, ERR_ILLEGAL_ARGUMENT, "an advanced rule of [s3] has no [%.*s]",
                           STR_ARG(member->key));
        if (!ok)
            return false;
    }
    VEC_FOR_EACH(extension, &scope->extensions)
        if (!str_starts_with(*extension, STR(".")))
            *extension = arena_format(arena, ".%.*s", STR_ARG(*extension));
    return scope->bucket.len ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "an advanced rule of [s3] needs a [bucket]");
}

bool scopes_read(const Json *rules, Arena *arena, Scopes *scopes, Error *err)
{
    if (rules->type != JSON_ARRAY)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "the advanced rules of [s3] must be an array");
    JSON_FOR_EACH(rule, rules) {
        Scope scope = {0};
        if (!read_scope(rule, arena, &scope, err))
            return false;
        vec_push(arena, scopes, scope);
    }
    return true;
}

static bool holds(const Scope *scope, Str key)
{
    if (!str_starts_with(key, scope->prefix))
        return false;
    VEC_FOR_EACH(extension, &scope->extensions)
        if (key.len >= extension->len &&
            str_equals_ignoring_case(str_skip(key, key.len - extension->len), *extension))
            return true;
    return !scope->extensions.len;
}

bool scopes_assign(const Scopes *scopes, size_t at, Str key)
{
    const Scope *own = &scopes->items[at];
    for (const Scope *earlier = scopes->items; earlier < own; earlier++)
        if (str_equals(earlier->bucket, own->bucket) && holds(earlier, key))
            return false;
    return holds(own, key);
}
