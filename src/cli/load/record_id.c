#include "cli/load/record_id.h"
#include "json/writer.h"

enum { ID_MAX_BYTES = 512 };

static const Json *find_path(const Json *object, Str path)
{
    const Json *found = NULL;
    for (Str step; object && !(found = json_get_str(object, path));)
        object = str_split_next(&path, '.', &step) ? json_get_str(object, step) : NULL;
    return found;
}

static Str without_member(Arena *arena, const Json *object, const Json *dropped)
{
    JsonWriter out = {0};
    json_begin_object(&out);
    JSON_FOR_EACH(member, object) {
        if (member == dropped)
            continue;
        json_key_str(&out, member->key);
        json_value(&out, member);
    }
    json_end_object(&out);
    return buf_move_to_arena(&out.buf, arena);
}

bool record_take_id(Arena *arena, Record *record, Str field, Error *err)
{
    const Json *document = json_parse(arena, record->json, err);
    if (!document)
        return false;
    const Json *id = find_path(document, field);
    if (!id || id->type == JSON_NULL || id->text.len == 0)
        return error_set(err, ERR_PARSE, "the record has no [%.*s] to take its id from",
                         STR_ARG(field));
    if (json_is_container(id) || id->text.len > ID_MAX_BYTES)
        return error_set(err, ERR_PARSE,
                         "the id in [%.*s] must be a number or a string of at most %d bytes",
                         STR_ARG(field), ID_MAX_BYTES);
    record->id = id->text;
    if (str_is(field, "_id"))
        record->json = without_member(arena, document, id);
    return true;
}

/* No document can have a member `_source`. */
static const Json *parse_hit(Arena *arena, Str json)
{
    Error ignored;
    Str key = STR("\"_source\"");
    const Json *hit =
        memmem(json.ptr, json.len, key.ptr, key.len) ? json_parse(arena, json, &ignored) : NULL;
    return json_get(hit, "_source") ? hit : NULL;
}

bool record_unwrap(Arena *arena, Record *record, Error *err)
{
    const Json *hit = parse_hit(arena, record->json);
    if (!hit)
        return true;
    JSON_FOR_EACH(member, hit) {
        Str index = STR_NONE;
        Str *text = json_key_is(member, "_id")        ? &record->id
                    : json_key_is(member, "_routing") ? &record->routing
                    : json_key_is(member, "_index")   ? &index
                                                      : NULL;
        if (text && !json_read_string(member, text, err))
            return false;
        record->is_of_stream |= str_starts_with(index, STR(".ds-"));
        if (json_key_is(member, "_source")) {
            if (!json_expect(member, JSON_OBJECT, err))
                return false;
            record->json = member->text;
        } else if (!text && !json_key_is(member, "_score") && !json_key_is(member, "sort")) {
            return error_set(err, ERR_PARSE, "a record with [_source] cannot also have [%.*s]",
                             STR_ARG(member->key));
        }
    }
    return record->id.len <= ID_MAX_BYTES ||
           error_set(err, ERR_PARSE, "[_id] is longer than %d bytes", ID_MAX_BYTES);
}

bool record_is_bulk_action(Arena *arena, Str json)
{
    Error ignored;
    const Json *line = json_parse(arena, json, &ignored);
    const Json *action = json_get(line, "index");
    if (!action)
        action = json_get(line, "create");
    if (!action || line->len != 1 || action->type != JSON_OBJECT)
        return false;
    return action->len == 0 || json_get(action, "_id") || json_get(action, "_index");
}
