#include "node/login/records.h"
#include "security/builtin_roles.h"

enum {
    NAME_MAX_BYTES = 507,
    RECORD_MAX_BYTES = 512 << 10,
    KIND_MAX_RECORDS = 10000,
    KIND_MAX_BYTES = 64 << 20,
    COMMIT_MAX_EDITS = 100,
};

const Json *login_record(const ClusterState *state, DefinitionKind kind, Str name)
{
    const Definition *found = definitions_find(state->definitions[kind], name);
    return found ? found->body : NULL;
}

const Json *login_role(const ClusterState *state, Str name)
{
    const Json *builtin = json_get_str(builtin_roles(), name);
    return builtin ? builtin : login_record(state, DEFINITION_ROLE, name);
}

int64_t login_record_int(const Json *record, const char *key)
{
    const Json *member = json_get(record, key);
    return member && member->type == JSON_INT ? member->integer : 0;
}

void login_put_or(JsonWriter *out, const char *key, const Json *value, Str fallback)
{
    json_key(out, key);
    if (value)
        json_value(out, value);
    else
        json_raw(out, fallback);
}

bool login_record_merge(const Json *base, JsonWriter *members, Arena *arena, Str *text, Error *err)
{
    Str written = buf_move_to_arena(&members->buf, arena);
    const Json *changes = json_parse(arena, arena_format(arena, "{%.*s}", STR_ARG(written)), err);
    if (!changes)
        return false;
    JsonWriter out = {0};
    json_begin_object(&out);
    if (base)
        JSON_FOR_EACH(member, base) {
            const Json *changed = json_get_str(changes, member->key);
            json_key_str(&out, member->key);
            json_value(&out, changed ? changed : member);
        }
    JSON_FOR_EACH(member, changes) {
        if (json_get_str(base, member->key))
            continue;
        json_key_str(&out, member->key);
        json_value(&out, member);
    }
    json_end_object(&out);
    *text = buf_move_to_arena(&out.buf, arena);
    return true;
}

bool login_record_commit(Change *change, DefinitionKind kind, Str name, Str text, Error *err)
{
    Cluster *cluster = change->node->cluster;
    const Definitions *all = cluster_state(cluster, change->scratch)->definitions[kind];
    size_t count = 1, bytes = text.len;
    VEC_FOR_EACH(other, all) {
        bool stays = !str_equals((*other)->name, name);
        count += stays;
        bytes += stays ? (*other)->body->text.len : 0;
    }
    Str what = str_from(definition_kind_prefix(kind));
    what.len--;
    if (text.len > RECORD_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "one [%.*s] may take at most [%d] bytes",
                         STR_ARG(what), RECORD_MAX_BYTES);
    if (count > KIND_MAX_RECORDS || bytes > KIND_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a cluster keeps at most [%d] of [%.*s], in at most [%d] bytes",
                         KIND_MAX_RECORDS, STR_ARG(what), KIND_MAX_BYTES);
    return cluster_commit_definition(cluster, kind, name, text, err);
}

bool login_records_commit(Change *change, DefinitionEdits edits, Error *err)
{
    for (size_t start = 0, end; start < edits.len; start = end) {
        size_t bytes = edits.items[start].body.len;
        for (end = start + 1; end < MIN(edits.len, start + COMMIT_MAX_EDITS); end++)
            if ((bytes += edits.items[end].body.len) > RECORD_MAX_BYTES)
                break;
        MetadataEdits some = {.definitions = {edits.items + start, end - start, 0}};
        if (!cluster_commit_edits(change->node->cluster, &some, err))
            return false;
    }
    return true;
}

bool login_check_name(const char *what, Str name, Error *err)
{
    bool ok = name.len && name.len <= NAME_MAX_BYTES && str_trim(name).len == name.len;
    for (size_t i = 0; ok && i < name.len; i++)
        ok = name.ptr[i] >= ' ' && name.ptr[i] <= '~' && name.ptr[i] != ',';
    return ok || error_invalid_request(err,
                                       "a %s's name must be 1 to %d printable ASCII "
                                       "characters, with no comma, and no space at either end",
                                       what, NAME_MAX_BYTES);
}

bool login_check_metadata(const Json *metadata, Error *err)
{
    if (!metadata)
        return true;
    if (!json_expect(metadata, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, metadata)
        if (str_starts_with(member->key, STR("_")))
            return error_invalid_request(err, "metadata keys may not start with [_]");
    return true;
}
