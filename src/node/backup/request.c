#include "node/backup/request.h"
#include "cluster/index_settings.h"

enum { METADATA_MAX_BYTES = 1024 };

static const GlobalKind kinds[] = {
    {DEFINITION_SCRIPT, false},         {DEFINITION_PIPELINE, false},
    {DEFINITION_POLICY, false},         {DEFINITION_COMPONENT_TEMPLATE, false},
    {DEFINITION_INDEX_TEMPLATE, false}, {DEFINITION_LEGACY_TEMPLATE, true},
};

const GlobalKinds global_kinds = {kinds, COUNT_OF(kinds)};

static bool read_names(const Json *value, Arena *arena, StrList *names, Error *err)
{
    if (value->type != JSON_STRING)
        return json_read_strings(value, arena, names, err);
    *names = arena_split(arena, value->text, ',');
    return true;
}

static bool read_features(const Json *value, Arena *arena, Error *err)
{
    StrList features;
    if (!read_names(value, arena, &features, err))
        return false;
    VEC_FOR_EACH(feature, &features)
        if (!str_is(*feature, "none"))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[feature_states] [%.*s] is not supported; only [none] is",
                             STR_ARG(*feature));
    return true;
}

static bool refuse_option(const Json *member, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "Unknown parameter [%.*s]", STR_ARG(member->key));
}

static bool read_taking_option(const Json *member, BackupRequest *request, Error *err)
{
    if (!json_key_is(member, "metadata"))
        return refuse_option(member, err);
    if (member->type == JSON_NULL)
        return true;
    request->metadata = member;
    JsonWriter compact = {0};
    json_value(&compact, member);
    size_t len = compact.buf.len;
    buf_free(&compact.buf);
    return json_expect(member, JSON_OBJECT, err) &&
           (len <= METADATA_MAX_BYTES ||
            error_invalid_request(err,
                                  "metadata must be smaller than %d bytes, but was "
                                  "[%zu]",
                                  METADATA_MAX_BYTES, len));
}

static bool read_restoring_option(const Json *member, Arena *arena, BackupRequest *request,
                                  Error *err)
{
    if (json_key_is(member, "include_aliases"))
        return json_read_bool(member, &request->aliases, err);
    if (json_key_is(member, "rename_pattern"))
        return json_read_string(member, &request->rename_pattern, err);
    if (json_key_is(member, "rename_replacement"))
        return json_read_string(member, &request->rename_replacement, err);
    if (json_key_is(member, "index_settings"))
        return index_settings_parse(member, arena, &request->index_settings, err);
    if (json_key_is(member, "ignore_index_settings"))
        return read_names(member, arena, &request->ignored_settings, err);
    return refuse_option(member, err);
}

static bool read_option(const Json *member, bool restores, Arena *arena, BackupRequest *request,
                        Error *err)
{
    StrList states;
    if (json_key_is(member, "indices"))
        return read_names(member, arena, &request->indices, err);
    if (json_key_is(member, "ignore_unavailable"))
        return json_read_bool(member, &request->options.ignore_unavailable, err);
    if (json_key_is(member, "allow_no_indices"))
        return json_read_bool(member, &request->options.allow_no_indices, err);
    if (json_key_is(member, "expand_wildcards") && !restores)
        return read_names(member, arena, &states, err) &&
               indices_options_expand(&request->options, states, err);
    if (json_key_is(member, "include_global_state"))
        return json_read_bool(member, &request->global_state, err);
    if (json_key_is(member, "partial"))
        return json_read_bool(member, &request->partial, err);
    if (json_key_is(member, "feature_states"))
        return read_features(member, arena, err);
    return restores ? read_restoring_option(member, arena, request, err)
                    : read_taking_option(member, request, err);
}

bool backup_request_read(const Json *body, bool restores, Arena *arena, BackupRequest *request,
                         Error *err)
{
    *request = (BackupRequest){
        .options = INDICES_OPTIONS_METADATA(0), .global_state = !restores, .aliases = true};
    request->options.expand_hidden = true;
    if (!body)
        return true;
    if (!json_expect(body, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, body)
        if (!read_option(member, restores, arena, request, err))
            return false;
    return !request->rename_pattern.ptr == !request->rename_replacement.ptr ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "[rename_pattern] and [rename_replacement] must be given together");
}
