#include "node/admin/pipelines.h"
#include "cluster/index_settings.h"
#include "node/change.h"
#include "node/ingest/cache.h"
#include <inttypes.h>

enum { PIPELINES_MAX = 10000, PIPELINE_MAX_BYTES = 1 << 20, NAME_MAX_BYTES = 255 };

static const Definition *definition_of(const ClusterState *state, Str name)
{
    return definitions_find(state->definitions[DEFINITION_PIPELINE], name);
}

static const Json *find(const void *state, Str name)
{
    const Definition *found = definition_of(state, name);
    return found ? found->body : NULL;
}

static const Pipeline *find_compiled(const void *state, Str name, Arena *arena, Error *err)
{
    return pipeline_cache_get(state, definition_of(state, name), arena, err);
}

PipelineStore pipeline_store_of(const ClusterState *state)
{
    return (PipelineStore){.find = find, .find_compiled = find_compiled, .context = state};
}

bool pipeline_member_is_date(const Json *member)
{
    return str_starts_with(member->key, STR("created_date")) ||
           str_starts_with(member->key, STR("modified_date"));
}

static bool check_version(Str name, const Json *old, const Json *body, int64_t required, Error *err)
{
    const Json *current = json_get(old, "version"), *given = json_get(body, "version");
    if (!current || current->integer != required)
        return error_set(
            err, ERR_ILLEGAL_ARGUMENT,
            "version conflict, required version [%" PRId64 "] for pipeline [%.*s] but %s%.*s%s",
            required, STR_ARG(name), old ? "current version is [" : "no pipeline was found",
            STR_ARG(current ? current->text
                    : old   ? STR("null")
                            : STR_NONE),
            old ? "]" : "");
    return (given ? given->integer != required : required < INT64_MAX) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT,
                     "cannot update pipeline [%.*s] with the same version [%" PRId64 "]",
                     STR_ARG(name), required);
}

/* Opens an object with all but its dates. */
static void begin_undated(JsonWriter *out, const Json *body)
{
    json_begin_object(out);
    JSON_FOR_EACH(member, body)
        if (!pipeline_member_is_date(member)) {
            json_key_str(out, member->key);
            json_value(out, member);
        }
}

/* Storing the same again changes nothing, so its dates and statistics stay. */
static bool store(Node *node, Str name, const Json *old, const Json *body,
                  const int64_t *if_version, Error *err)
{
    JsonWriter before = {0}, after = {0};
    if (old)
        begin_undated(&before, old);
    begin_undated(&after, body);
    if (if_version && !json_get(body, "version"))
        json_put_int(&after, "version", *if_version + 1);
    bool same = str_equals(buf_str(&before.buf), buf_str(&after.buf));
    int64_t now = clock_epoch_millis();
    const Json *created = json_get(old, "created_date_millis");
    json_put_int(&after, "created_date_millis", created ? created->integer : now);
    json_put_int(&after, "modified_date_millis", now);
    json_end_object(&after);
    bool ok = same || cluster_commit_definition(node->cluster, DEFINITION_PIPELINE, name,
                                                buf_str(&after.buf), err);
    buf_free(&before.buf);
    buf_free(&after.buf);
    return ok;
}

bool node_put_pipeline(Node *node, Str name, const Json *body, const int64_t *if_version,
                       Arena *arena, Error *err)
{
    if (str_is(name, "_none") || name.len > NAME_MAX_BYTES || !str_is_utf8(name) ||
        str_find(name, '*') != STR_NOT_FOUND || str_find(name, ',') != STR_NOT_FOUND)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "a pipeline's id must be at most [%d] bytes of UTF-8 without [*] or [,], "
                         "and not [_none]",
                         NAME_MAX_BYTES);
    if (body->text.len > PIPELINE_MAX_BYTES)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "a pipeline may have at most [%d] bytes",
                         PIPELINE_MAX_BYTES);
    JSON_FOR_EACH(member, body)
        if (pipeline_member_is_date(member))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "Provided a pipeline property which is managed by the system: %.*s.",
                             STR_ARG(member->key));
    if (!pipeline_compile(name, body, arena, err))
        return false;
    Change change = change_begin(node);
    const Definitions *pipelines = change.state->definitions[DEFINITION_PIPELINE];
    const Json *old = find(change.state, name);
    bool ok = (old || pipelines->len < PIPELINES_MAX ||
               error_set(err, ERR_ILLEGAL_ARGUMENT, "at most [%d] pipelines may be stored",
                         PIPELINES_MAX)) &&
              (!if_version || check_version(name, old, body, *if_version, err)) &&
              store(node, name, old, body, if_version, err);
    change_end(&change);
    return ok;
}

static bool check_unused(const ClusterState *state, Str pattern, Error *err)
{
    const Setting *const settings[] = {&setting_default_pipeline, &setting_final_pipeline};
    VEC_FOR_EACH(index, state)
        for (size_t i = 0; i < COUNT_OF(settings); i++) {
            Str name = setting_str(settings[i], &(*index)->settings);
            if (str_matches_glob(name, pattern) &&
                definitions_find(state->definitions[DEFINITION_PIPELINE], name))
                return error_set(err, ERR_ILLEGAL_ARGUMENT,
                                 "pipeline [%.*s] cannot be deleted because it is the [%s] of "
                                 "[%.*s]",
                                 STR_ARG(name), settings[i]->name, STR_ARG((*index)->name));
        }
    return true;
}

bool node_delete_pipelines(Node *node, Str pattern, Error *err)
{
    Change change = change_begin(node);
    const Definitions *pipelines = change.state->definitions[DEFINITION_PIPELINE];
    bool ok = check_unused(change.state, pattern, err), found = str_is(pattern, "*");
    for (size_t i = 0; ok && i < pipelines->len; i++) {
        Str name = pipelines->items[i]->name;
        if (!str_matches_glob(name, pattern))
            continue;
        found = true;
        ok = cluster_commit_definition(node->cluster, DEFINITION_PIPELINE, name, STR_NONE, err);
    }
    change_end(&change);
    return ok &&
           (found || error_set(err, ERR_NOT_FOUND, "pipeline [%.*s] is missing", STR_ARG(pattern)));
}
