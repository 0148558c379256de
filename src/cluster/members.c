#include "cluster/members.h"
#include "http/url.h"
#include "json/settings.h"

static size_t position_of(const Members *members, Str id)
{
    return str_lower_bound(members->items, members->len, sizeof(Member), id);
}

const Member *members_find(const Members *members, Str id)
{
    size_t at = position_of(members, id);
    return at < members->len && str_equals(members->items[at].id, id) ? &members->items[at] : NULL;
}

const Member *members_leader(const Members *members)
{
    VEC_FOR_EACH(member, members)
        if (str_equals(member->session, members->leader_session))
            return member;
    return NULL;
}

bool copy_is_active(const Copy *copy, const Members *members)
{
    const Member *member = copy->in_sync ? members_find(members, copy->node) : NULL;
    return member && !str_equals(member->session, copy->failed_session);
}

int route_count_active(const ShardRoute *route, const Members *members)
{
    int count = 0;
    VEC_FOR_EACH(copy, &route->copies)
        count += copy_is_active(copy, members);
    return count;
}

const Copy *route_active_primary(const ShardRoute *route, const Members *members)
{
    const Copy *primary = route_primary(route);
    return primary && copy_is_active(primary, members) &&
                   str_equals(members_find(members, primary->node)->session, route->session)
               ? primary
               : NULL;
}

Str member_address(const Member *member)
{
    return url_authority(member->transport_url.len ? member->transport_url : member->http_url);
}

Str member_host(const Member *member)
{
    Str address = member_address(member);
    size_t colon = str_find_last(address, ':');
    Str host = colon == STR_NOT_FOUND ? address : str_slice(address, 0, colon);
    return host.len > 2 && host.ptr[0] == '[' ? str_slice(host, 1, host.len - 1) : host;
}

Str member_encode(const Member *member, Arena *arena)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    json_put_string(&out, "session", member->session);
    json_put_string(&out, "name", member->name);
    json_put_string(&out, "transport_url", member->transport_url);
    json_put_string(&out, "http_url", member->http_url);
    json_key(&out, "attributes");
    json_settings(&out, &member->attributes, true);
    json_put_int(&out, "disk_total_bytes", member->disk_total_bytes);
    json_put_int(&out, "disk_available_bytes", member->disk_available_bytes);
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

static bool read_member(Str value, Arena *arena, Member *member, Error *err)
{
    const Json *json = json_parse(arena, value, err);
    if (!json || !json_expect(json, JSON_OBJECT, err))
        return false;
    bool ok = true;
    JSON_FOR_EACH(field, json) {
        if (json_key_is(field, "session"))
            member->session = field->text;
        else if (json_key_is(field, "name"))
            member->name = field->text;
        else if (json_key_is(field, "transport_url"))
            member->transport_url = field->text;
        else if (json_key_is(field, "http_url"))
            member->http_url = field->text;
        else if (json_key_is(field, "attributes"))
            ok = ok && json_read_settings(field, arena, &member->attributes, err);
        else if (json_key_is(field, "disk_total_bytes"))
            ok = ok && json_read_int64(field, &member->disk_total_bytes, err);
        else if (json_key_is(field, "disk_available_bytes"))
            ok = ok && json_read_int64(field, &member->disk_available_bytes, err);
    }
    return ok && (member->session.len || error_set(err, ERR_CORRUPT, "a node names no session"));
}

static Member copy_member(const Member *member, Arena *arena)
{
    Member copy = *member;
    Str *texts[] = {&copy.id, &copy.session, &copy.name, &copy.transport_url, &copy.http_url};
    for (size_t i = 0; i < COUNT_OF(texts); i++)
        *texts[i] = arena_copy_str(arena, *texts[i]);
    copy.attributes = (Settings){0};
    settings_apply(arena, &copy.attributes, &member->attributes);
    return copy;
}

Members *members_copy(const Members *base)
{
    Arena *arena = arena_create(NULL);
    Members *members = arena_new(arena, Members);
    *members = (Members){.references = 1, .arena = arena};
    if (!base)
        return members;
    members->items = arena_array(arena, Member, base->len);
    VEC_FOR_EACH(member, base)
        members->items[members->len++] = copy_member(member, arena);
    members->leader_session = arena_copy_str(arena, base->leader_session);
    members->leader_revision = base->leader_revision;
    return members;
}

bool members_put(Members *members, Str id, Str value, int64_t revision, Error *err)
{
    Member added = {.id = arena_copy_str(members->arena, id), .revision = revision};
    if (value.ptr && !read_member(value, members->arena, &added, err))
        return false;
    Member *items = arena_array(members->arena, Member, members->len + 1);
    size_t len = 0, place = position_of(members, id);
    for (size_t i = 0; i <= members->len; i++) {
        if (i == place && value.ptr)
            items[len++] = added;
        if (i < members->len && !str_equals(members->items[i].id, id))
            items[len++] = members->items[i];
    }
    members->items = items;
    members->len = len;
    return true;
}

Members *members_retain(const Members *members)
{
    Members *shared = (Members *)members;
    atomic_fetch_add(&shared->references, 1);
    return shared;
}

void members_release(Members *members)
{
    if (atomic_fetch_sub(&members->references, 1) == 1)
        arena_free(members->arena);
}
