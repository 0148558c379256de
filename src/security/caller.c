#include "security/roles/compiled.h"
#include "json/compose.h"

static Str text_in(const Json *description, const char *object, const char *member)
{
    const Json *value = json_get(json_get(description, object), member);
    return value && value->type == JSON_STRING ? value->text : STR_NONE;
}

static Str owner_of(const Json *description, Arena *arena)
{
    const Json *given = json_get(description, "owner");
    Str key = text_in(description, "api_key", "id");
    if (given)
        return given->text;
    return key.len ? arena_format(arena, "key:%.*s", STR_ARG(key))
                   : arena_format(arena, "user:%.*s",
                                  STR_ARG(text_in(description, "user", "username")));
}

static bool add_set(Caller *caller, const Json *roles, unsigned layer, Error *err)
{
    RoleSet set = {.layer = layer};
    JSON_FOR_EACH(descriptor, roles)
        if (!role_set_add(&set, descriptor, caller->arena, err))
            return false;
    vec_push(caller->arena, &caller->sets, set);
    return true;
}

static bool compile(Caller *caller, Str description, Error *err)
{
    if (!(caller->description = json_parse(caller->arena, description, err)))
        return false;
    const Json *grants = json_get(caller->description, "grants");
    if (!grants || grants->type != JSON_ARRAY)
        return error_set(err, ERR_INTERNAL, "a caller has no [grants]");
    unsigned layer = 0;
    JSON_FOR_EACH(roles, grants) {
        if (roles->type == JSON_NULL)
            layer++;
        else if (!add_set(caller, roles, layer, err))
            return false;
    }
    if (caller->sets.len == 0)
        vec_push(caller->arena, &caller->sets, (RoleSet){0});
    caller->owner = owner_of(caller->description, caller->arena);
    return true;
}

Caller *caller_create(Str description, Error *err)
{
    Arena *arena = arena_create(NULL);
    Caller *caller = arena_new(arena, Caller);
    *caller = (Caller){.references = 1, .arena = arena};
    if (compile(caller, description, err))
        return caller;
    arena_free(arena);
    return NULL;
}

const Caller *caller_confined_to(Str index, Str username, Arena *arena, Error *err)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_object(&out, "user");
    json_put_string(&out, "username", username);
    json_end_object(&out);
    json_put_array(&out, "grants");
    json_begin_object(&out);
    json_put_object(&out, "confined");
    json_put_array(&out, "indices");
    json_begin_object(&out);
    /* An index's name has none of the characters of a pattern. */
    json_put_strings(&out, "names", (StrList){&index, 1});
    json_put_strings(&out, "privileges", (StrList){&(Str){"all", 3}, 1});
    json_end_object(&out);
    json_end_array(&out);
    json_end_object(&out);
    json_end_object(&out);
    json_end_array(&out);
    json_end_object(&out);
    Caller *made = caller_create(buf_str(&out.buf), err);
    buf_free(&out.buf);
    const Caller *held = caller_hold(made, arena);
    caller_release(made);
    return held;
}

const Json *caller_description(const Caller *caller)
{
    return caller->description;
}

Caller *caller_retain(const Caller *caller)
{
    Caller *shared = (Caller *)caller;
    if (shared)
        shared->references++;
    return shared;
}

void caller_release(Caller *caller)
{
    if (caller && --caller->references == 0)
        arena_free(caller->arena);
}

static void release_held(void *caller)
{
    caller_release(caller);
}

const Caller *caller_hold(const Caller *caller, Arena *arena)
{
    if (caller)
        arena_defer(arena, release_held, caller_retain(caller));
    return caller;
}

Str caller_owner(const Caller *caller)
{
    return caller ? caller->owner : STR_NONE;
}

Str caller_username(const Caller *caller)
{
    return caller ? text_in(caller->description, "user", "username") : STR("");
}

static void put_identity(const Caller *caller, Buf *out)
{
    Str key = text_in(caller->description, "api_key", "id");
    const Json *roles = json_get(json_get(caller->description, "user"), "roles");
    if (key.len)
        buf_format(out, "API key id [%.*s] of ", STR_ARG(key));
    buf_format(out, "user [%.*s]", STR_ARG(caller_username(caller)));
    if (key.len || !roles)
        return;
    buf_append_str(out, STR(" with effective roles ["));
    JSON_FOR_EACH(role, roles)
        buf_format(out, "%s%.*s", role == roles + 1 ? "" : ",", STR_ARG(role->text));
    buf_append_char(out, ']');
}

bool caller_refuse(const Caller *caller, Error *err, const char *format, ...)
{
    Arena *scratch = arena_create(NULL);
    Buf identity = {0};
    put_identity(caller, &identity);
    va_list args;
    va_start(args, format);
    Str rest = arena_format_list(scratch, format, args);
    va_end(args);
    error_set(err, ERR_FORBIDDEN, "action is unauthorized for %.*s%s", STR_ARG(buf_str(&identity)),
              rest.ptr);
    buf_free(&identity);
    arena_free(scratch);
    return false;
}
