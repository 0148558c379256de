#include "node/write/update.h"
#include "base/map.h"
#include "codec/pattern/spelling.h"
#include <math.h>

static bool read_object(const Json *member, const Json **object, Error *err)
{
    *object = member;
    return member->type == JSON_OBJECT ||
           error_set(err, ERR_CONTENT_PARSE,
                     "[UpdateRequest] %.*s doesn't support values of type: %s",
                     STR_ARG(member->key), json_token_name(member));
}

static bool read_member(const Json *member, Arena *arena, Update *update, bool *doc_as_upsert,
                        Error *err)
{
    if (json_key_is(member, "doc"))
        return read_object(member, &update->doc, err);
    if (json_key_is(member, "upsert"))
        return read_object(member, &update->upsert, err);
    if (json_key_is(member, "doc_as_upsert"))
        return json_read_bool(member, doc_as_upsert, err);
    if (json_key_is(member, "detect_noop"))
        return json_read_bool(member, &update->detect_noop, err);
    if (json_key_is(member, "_source")) {
        SourceFilter *filter = arena_new(arena, SourceFilter);
        update->fetch = filter;
        return source_filter_parse(member, arena, filter, err);
    }
    if (json_key_is(member, "scripted_upsert"))
        return json_read_bool(member, &update->scripted_upsert, err);
    if (!json_key_is(member, "script"))
        return error_set(
            err, ERR_CONTENT_PARSE, "[UpdateRequest] unknown field [%.*s]%s", STR_ARG(member->key),
            spelling_hint(arena, member->key,
                          "doc upsert doc_as_upsert detect_noop _source scripted_upsert script"));
    update->scripted = true;
    return script_spec_parse(member, &update->script, err);
}

bool update_parse(Str body, bool conditional, Arena *arena, Update *update, Error *err)
{
    *update = (Update){.detect_noop = true};
    const Json *root = json_parse_padded(arena, body, err);
    if (!root)
        return false;
    if (root->type != JSON_OBJECT)
        return error_set(err, ERR_CONTENT_PARSE,
                         "[UpdateRequest] Expected START_OBJECT but was: %s",
                         json_token_name(root));
    bool doc_as_upsert = false;
    JSON_FOR_EACH(member, root)
        if (!read_member(member, arena, update, &doc_as_upsert, err))
            return false;
    if (update->doc && update->scripted)
        return error_invalid_request(err, "can't provide both script and doc");
    if (update->scripted && doc_as_upsert)
        return error_invalid_request(err, "doc must be specified if doc_as_upsert is enabled");
    if (!update->doc && !update->scripted)
        return error_invalid_request(err, "script or doc is missing");
    if (doc_as_upsert)
        update->upsert = update->doc;
    if (conditional && update->upsert)
        return error_invalid_request(err,
                                     "compare and write operations can not be used with upsert");
    return true;
}

/* Finds members by key, through a table if the object is wide. */
typedef struct Members {
    const Json *object;
    StrMap table;
} Members;

static Members members_of(const Json *object, Arena *scratch)
{
    enum { SCANNED_MAX = 24 };
    Members members = {.object = object};
    if (object->len > SCANNED_MAX)
        JSON_FOR_EACH(member, object)
            str_map_put(scratch, &members.table, member->key, (void *)member);
    return members;
}

static const Json *members_find(const Members *members, Str key)
{
    return members->table.len ? str_map_get(&members->table, key)
                              : json_get_str(members->object, key);
}

static bool values_equal(const Json *a, const Json *b, Arena *scratch);

static bool children_equal(const Json *a, const Json *b, Arena *scratch)
{
    Members members = a->type == JSON_OBJECT ? members_of(b, scratch) : (Members){0};
    const Json *other = b + 1;
    JSON_FOR_EACH(child, a) {
        if (members.object)
            other = members_find(&members, child->key);
        if (!other || !values_equal(child, other, scratch))
            return false;
        other += other->span;
    }
    return true;
}

static bool values_equal(const Json *a, const Json *b, Arena *scratch)
{
    /* Longer numbers can differ in digits that a double does not keep. */
    enum { EXACT_DIGITS = 15 };
    if (a->type != b->type)
        return false;
    if (json_is_container(a))
        return a->len == b->len && children_equal(a, b, scratch);
    return str_equals(a->text, b->text) ||
           (a->type == JSON_REAL && MAX(a->text.len, b->text.len) <= EXACT_DIGITS &&
            isnormal(a->real) && a->real == b->real);
}

bool update_merge(const Json *source, const Json *changes, Arena *scratch, JsonWriter *out)
{
    Members changed = members_of(changes, scratch);
    uint32_t replaced = 0;
    bool differs = false;
    json_begin_object(out);
    JSON_FOR_EACH(member, source) {
        const Json *change = members_find(&changed, member->key);
        replaced += change != NULL;
        json_key_str(out, member->key);
        if (change && change->type == JSON_OBJECT && member->type == JSON_OBJECT) {
            differs |= update_merge(member, change, scratch, out);
        } else {
            differs = differs || (change && !values_equal(member, change, scratch));
            json_value(out, change ? change : member);
        }
    }
    if (replaced < changes->len) {
        Members present = members_of(source, scratch);
        JSON_FOR_EACH(change, changes) {
            if (members_find(&present, change->key))
                continue;
            json_key_str(out, change->key);
            json_value(out, change);
        }
    }
    json_end_object(out);
    return differs || replaced < changes->len;
}
