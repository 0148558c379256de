#include "node/admin/pipelines.h"
#include "cluster/index_settings.h"
#include "node/change.h"

enum { PIPELINES_MAX = 10000, PIPELINE_MAX_BYTES = 1 << 20, NAME_MAX_BYTES = 255 };

static const Json *find(const void *pipelines, Str name)
{
    const Definition *found = definitions_find(pipelines, name);
    return found ? found->body : NULL;
}

PipelineStore pipeline_store_of(const ClusterState *state)
{
    return (PipelineStore){find, state->definitions[DEFINITION_PIPELINE]};
}

bool node_put_pipeline(Node *node, Str name, const Json *body, Arena *arena, Error *err)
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
    if (!pipeline_compile(name, body, arena, err))
        return false;
    Change change = change_begin(node);
    const Definitions *pipelines = change.state->definitions[DEFINITION_PIPELINE];
    bool ok =
        pipelines->len < PIPELINES_MAX || definitions_find(pipelines, name)
            ? cluster_commit_definition(node->cluster, DEFINITION_PIPELINE, name, body->text, err)
            : error_set(err, ERR_ILLEGAL_ARGUMENT, "at most [%d] pipelines may be stored",
                        PIPELINES_MAX);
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
