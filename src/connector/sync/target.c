#include "connector/sync/target.h"
#include "cluster/index_settings.h"
#include "mapping/document.h"
#include "node/admin/create.h"
#include "node/admin/pipelines.h"
#include "node/index/indices.h"
#include "node/survey.h"
#include "security/caller.h"
#include <glib.h>

/* The second is the longest value that is sure to fit a term. */
enum { DYNAMIC_IGNORE_ABOVE = 256, IDENTITY_CHARACTERS_MAX = 8191 };
enum { BAD_REQUEST = 400 };

static bool refuse(Str name, const char *what, Error *err)
{
    return error_set(err, ERR_ILLEGAL_ARGUMENT, "cannot sync to [%.*s]: %s", STR_ARG(name), what);
}

static bool refuse_stream(Str name, Error *err)
{
    return refuse(name, "a data stream cannot replace or delete its documents", err);
}

static bool create_index(Node *node, Str name, bool hidden, Arena *arena, Error *err)
{
    IndexRecipe recipe = {0};
    if (hidden)
        settings_put(arena, &recipe.settings, STR("index.hidden"), STR("true"));
    return node_create_index(node, name, &recipe, arena, err) || err->kind == ERR_ALREADY_EXISTS;
}

static bool is_stock_pipeline(Str name)
{
    return str_is(name, "search-default-ingestion") || str_is(name, "ent-search-generic-ingestion");
}

static bool choose_pipeline(Target *target, const SyncPlan *plan, const ClusterState *state,
                            Error *err)
{
    const Json *member = json_get(plan->pipeline, "name");
    Str name = member && member->type == JSON_STRING ? member->text : STR_NONE;
    if (name.len == 0)
        return true;
    if (str_is(name, "_none") || definitions_find(state->definitions[DEFINITION_PIPELINE], name))
        target->pipeline = name;
    return target->pipeline.len || is_stock_pipeline(name) ||
           error_set(err, ERR_ILLEGAL_ARGUMENT, "pipeline with id [%.*s] does not exist",
                     STR_ARG(name));
}

static bool names_pipeline(Str name)
{
    return name.len && !str_is(name, "_none");
}

static bool is_piped(const Target *target, const Settings *settings)
{
    return names_pipeline(target->pipeline.len
                              ? target->pipeline
                              : setting_str(&setting_default_pipeline, settings)) ||
           names_pipeline(setting_str(&setting_final_pipeline, settings));
}

static bool is_word_at(Str text, size_t at)
{
    return at < text.len && (g_ascii_isalnum(text.ptr[at]) || text.ptr[at] == '_');
}

/* As a whole word, in a string at any depth. */
static bool any_names(const Definitions *definitions, Str name)
{
    VEC_FOR_EACH(definition, definitions) {
        const Json *body = (*definition)->body;
        for (const Json *token = body; token < body + body->span; token++) {
            Str text = token->type == JSON_STRING ? token->text : STR_NONE;
            for (size_t at = 0; at < text.len; at++)
                if (str_starts_with(str_skip(text, at), name) && !is_word_at(text, at - 1) &&
                    !is_word_at(text, at + name.len))
                    return true;
        }
    }
    return false;
}

static bool may_alter(const Target *target, const ClusterState *state, Str field)
{
    return target->is_piped && (any_names(state->definitions[DEFINITION_PIPELINE], field) ||
                                any_names(state->definitions[DEFINITION_SCRIPT], field));
}

static bool check_kind(const Target *target, const IndexMeta *meta, const ClusterState *state,
                       Error *err)
{
    if (cluster_state_owner(state, meta->name))
        return refuse_stream(meta->name, err);
    if (meta->routing.by_series)
        return refuse(meta->name, "a time series chooses its own ids", err);
    if (mapping_routing_required(meta->mapping) && !target->routing.len && !target->is_piped &&
        !meta->routing.field.len)
        return refuse(meta->name,
                      "it requires routing. Name an alias that has [index_routing], or set "
                      "[_routing] in a pipeline",
                      err);
    return true;
}

/* What dynamic mapping would get wrong: it takes an id or a text that looks like a date for one,
 * and leaves long identities out of the keywords. Empty if the index has its own word on it. */
static Str missing_definition(const Mapping *mapping, Str name, Arena *arena)
{
    bool is_access = str_is(name, ACCESS_FIELD);
    const Field *keyword = is_access ? mapping_field(mapping, STR(ACCESS_FIELD ".keyword")) : NULL;
    if (keyword ? keyword->ignore_above != DYNAMIC_IGNORE_ABOVE : !!mapping_field(mapping, name))
        return STR_NONE;
    if (str_is(name, "id"))
        return STR("{\"type\":\"keyword\"}");
    return arena_format(arena,
                        "{\"type\":\"text\",\"fields\":{\"keyword\":{\"type\":\"keyword\","
                        "\"ignore_above\":%d}}}",
                        is_access ? IDENTITY_CHARACTERS_MAX : DYNAMIC_IGNORE_ABOVE);
}

/* Where the index's own mapping has no room for the field, that mapping stands. */
static bool map_field(Index *index, Str name, Arena *arena, Error *err)
{
    for (int64_t tried = -1;;) {
        const IndexMeta *meta = index_meta(index, arena);
        Str definition = missing_definition(meta->mapping, name, arena);
        if (definition.len == 0 || meta->mapping_version == tried)
            return true;
        tried = meta->mapping_version;
        Str update =
            arena_format(arena, "{\"properties\":{\"%.*s\":%s}}", STR_ARG(name), definition.ptr);
        if (!index_extend_mapping(index, json_parse(arena, update, err), tried, err))
            return error_kind_status(err->kind) == BAD_REQUEST;
    }
}

static bool complete_mapping(Index *index, const SyncPlan *plan, Arena *arena, Error *err)
{
    const char *texts = plan->source->text_fields;
    Str names = plan->type == SYNC_ACCESS_CONTROL
                    ? STR("id")
                    : arena_format(arena, "id " ACCESS_FIELD " %s", texts ? texts : "");
    for (Str name; str_split_next(&names, ' ', &name);)
        if (!map_field(index, name, arena, err))
            return false;
    return true;
}

static bool find_index(Target *target, const SyncPlan *plan, Arena *scratch, SingleIndex *single,
                       Error *err)
{
    Node *node = target->node;
    if (node_resolve_single(node, target->name, ACCESS_WRITE, false, scratch, single, err))
        return true;
    if (err->kind != ERR_INDEX_NOT_FOUND)
        return false;
    return plan->dry_run ||
           (create_index(node, target->name, plan->type == SYNC_ACCESS_CONTROL, scratch, err) &&
            node_resolve_single(node, target->name, ACCESS_WRITE, false, scratch, single, err));
}

static bool open_index(Target *target, const SyncPlan *plan, Arena *arena, Arena *scratch,
                       Error *err)
{
    Cluster *cluster = target->node->cluster;
    const ClusterState *state = cluster_state(cluster, scratch);
    SingleIndex single;
    if (cluster_state_stream(state, target->name))
        return refuse_stream(target->name, err);
    if (!choose_pipeline(target, plan, state, err) ||
        !find_index(target, plan, scratch, &single, err))
        return false;
    if (!single.index)
        return true;
    state = cluster_state(cluster, scratch);
    const IndexMeta *meta = index_meta(single.index, scratch);
    target->name = arena_copy_str(arena, meta->name);
    target->uuid = arena_copy_str(arena, meta->uuid);
    if (single.alias && single.alias->index_routing.len)
        target->routing = arena_copy_str(arena, single.alias->index_routing);
    target->is_piped = is_piped(target, &meta->settings);
    target->may_alter_access = may_alter(target, state, STR(ACCESS_FIELD));
    target->pipelines_digest = pipelines_digest(state, target->name, target->pipeline, scratch);
    return check_kind(target, meta, state, err) &&
           (plan->dry_run || complete_mapping(single.index, plan, scratch, err));
}

bool target_open(Target *target, Node *node, const SyncPlan *plan, Arena *arena, Error *err)
{
    *target = (Target){.node = node, .name = plan->index};
    if (plan->index.len == 0)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "the connector has no [index_name]");
    if (plan->type == SYNC_ACCESS_CONTROL)
        target->name = arena_format(arena, ACCESS_INDEX_PREFIX "%.*s", STR_ARG(plan->index));
    Arena *scratch = arena_create_child(arena);
    bool ok = open_index(target, plan, arena, scratch, err) &&
              (!node->logins ||
               (target->writer = caller_confined_to(target->name, STR("_connector"), arena, err)));
    arena_free(scratch);
    return ok;
}

static Str sample_document(const Target *target, const StrMap *samples, const Mapping *mapping,
                           Arena *arena)
{
    const ClusterState *state = cluster_state(target->node->cluster, arena);
    JsonWriter out = {0};
    json_begin_object(&out);
    VEC_FOR_EACH(sample, samples) {
        if (mapping_field(mapping, sample->key) || may_alter(target, state, sample->key))
            continue;
        json_key_str(&out, sample->key);
        json_raw(&out, str_from(sample->value));
    }
    json_end_object(&out);
    Str text = {arena_copy(arena, out.buf.data, out.buf.len + JSON_PADDING), out.buf.len};
    buf_free(&out.buf);
    return text;
}

/* Where the mapping refuses the samples, it will say so of the documents, each with its reason. */
bool target_map_samples(const Target *target, const StrMap *samples, Arena *scratch, Error *err)
{
    Index *index = node_index(target->node, target->name, scratch, err);
    for (int64_t tried = -1; index;) {
        const IndexMeta *meta = index_meta(index, scratch);
        Document document = {.id = STR("sample"),
                             .source = sample_document(target, samples, meta->mapping, scratch)};
        Str update;
        if (meta->mapping_version == tried ||
            document_parse(meta->mapping, scratch, &document, &update, err) != PARSE_NEEDS_MAPPING)
            return true;
        tried = meta->mapping_version;
        if (!index_extend_mapping(index, json_parse(scratch, update, err), tried, err))
            return error_kind_status(err->kind) == BAD_REQUEST;
    }
    return false;
}

static const IndexMeta *find_same(const Target *target, const ClusterState *state, Error *err)
{
    const IndexMeta *meta = cluster_state_index(state, target->name);
    if (meta && str_equals(meta->uuid, target->uuid))
        return meta;
    error_set(err, ERR_INDEX_NOT_FOUND, "the index [%.*s] was deleted during the sync",
              STR_ARG(target->name));
    return NULL;
}

bool target_check(const Target *target, bool *reshaped, Error *err)
{
    Arena *scratch = arena_create(NULL);
    const ClusterState *state = cluster_state(target->node->cluster, scratch);
    bool ok = find_same(target, state, err) != NULL;
    *reshaped = ok && pipelines_digest(state, target->name, target->pipeline, scratch) !=
                          target->pipelines_digest;
    arena_free(scratch);
    return ok;
}

bool target_count(const Target *target, bool refresh, int64_t *documents, Error *err)
{
    *documents = 0;
    if (target->uuid.len == 0)
        return true;
    Arena *scratch = arena_create(NULL);
    const IndexMeta *meta = find_same(target, cluster_state(target->node->cluster, scratch), err);
    bool ok = meta != NULL;
    if (ok) {
        SurveyRequest request = {.steps = SURVEY_FIGURES | (refresh ? SURVEY_REFRESH : 0)};
        Survey survey =
            node_survey(target->node, (IndexMetaList){&meta, 1, 1}, &request, NULL, scratch);
        ok = survey_check(&survey, err);
        VEC_FOR_EACH(copy, &survey.copies)
            *documents += copy->primary ? copy->figures.shard.docs : 0;
    }
    arena_free(scratch);
    return ok;
}
