#include "node/ingest/rehearsal.h"
#include "cluster/stream/backing.h"
#include "ingest/metadata.h"
#include "mapping/document/ignored.h"
#include "node/admin/pipelines.h"
#include "node/veil/veil.h"

enum { MAPPING_ROUNDS_MAX = 16 };

struct Rehearsal {
    Arena *arena;
    Catalog catalog;
    PipelineStore stored;
    const Json *pipelines, *addition;
    PipelineFinder finder;
    IngestRun *run;
    StrMap targets; /* An IndexMeta for each name. */
};

static const Json *find_pipeline(const void *context, Str name)
{
    const Rehearsal *rehearsal = context;
    const Json *given = json_get_str(rehearsal->pipelines, name);
    return given ? given : rehearsal->stored.find(rehearsal->stored.context, name);
}

static bool substitute_templates(Rehearsal *rehearsal, DefinitionKind kind, const Json *given,
                                 Error *err)
{
    if (!given)
        return true;
    if (!json_expect(given, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(member, given) {
        Template template;
        if (!json_expect(member, JSON_OBJECT, err) ||
            !template_read(kind, member->key, member, rehearsal->arena, &template, err) ||
            !catalog_add(&rehearsal->catalog, &template, rehearsal->arena, err) ||
            !task_check(rehearsal->run->doc->task, err))
            return false;
        rehearsal->finder.substitutes = &rehearsal->catalog;
    }
    return true;
}

static bool check_pipelines(const Json *given, Arena *arena, Error *err)
{
    if (!json_expect(given, JSON_OBJECT, err))
        return false;
    JSON_FOR_EACH(pipeline, given)
        if (!pipeline_compile(pipeline->key, pipeline, arena, err))
            return false;
    return true;
}

Rehearsal *rehearsal_create(const ClusterState *state, const Json *body, Task *task, Error *err)
{
    Arena *arena = task->arena;
    Rehearsal *rehearsal = arena_new(arena, Rehearsal);
    *rehearsal =
        (Rehearsal){.arena = arena,
                    .catalog = catalog_of(state),
                    .stored = pipeline_store_of(state),
                    .pipelines = json_get(body, "pipeline_substitutions"),
                    .addition = json_get(body, "mapping_addition"),
                    .finder = {.state = state, .arena = arena},
                    .run = ingest_run_create(
                        (PipelineStore){.find = find_pipeline, .context = rehearsal}, task, arena)};
    bool ok = (!rehearsal->pipelines || check_pipelines(rehearsal->pipelines, arena, err)) &&
              (!rehearsal->addition || json_expect(rehearsal->addition, JSON_OBJECT, err)) &&
              substitute_templates(rehearsal, DEFINITION_COMPONENT_TEMPLATE,
                                   json_get(body, "component_template_substitutions"), err) &&
              substitute_templates(rehearsal, DEFINITION_INDEX_TEMPLATE,
                                   json_get(body, "index_template_substitutions"), err);
    return ok ? rehearsal : NULL;
}

/* NULL stays NULL. */
static const IndexMeta *keep(IndexMeta *made, Arena *arena)
{
    if (made) {
        index_meta_hold(made, arena);
        index_meta_release(made);
    }
    return made;
}

static const IndexMeta *make_target(Rehearsal *rehearsal, Str index, Error *err)
{
    Arena *arena = rehearsal->arena;
    const IndexMeta *meta;
    IndexRecipe recipe, added = {.mappings = rehearsal->addition};
    bool backs_stream = false;
    if (!pipeline_finder_target(&rehearsal->finder, index, &meta, &recipe, &backs_stream, err))
        return NULL;
    if (meta && !veil_forbid_with_hidden_fields(rehearsal->finder.state, meta->name,
                                                "simulating ingest", arena, err))
        return NULL;
    if (meta && !added.mappings)
        return meta;
    if (meta) {
        recipe.settings = meta->settings;
        if (!(recipe.mappings = json_parse(arena, mapping_json(meta->mapping), err)))
            return NULL;
    }
    if (!recipe_overlay(&recipe, &added, arena, err) ||
        (backs_stream && !backing_complete(&recipe, clock_epoch_millis(), arena, err)))
        return NULL;
    return keep(index_meta_create(index, &recipe.settings, recipe.mappings, err), arena);
}

static const IndexMeta *target_of(Rehearsal *rehearsal, Str index, Error *err)
{
    const IndexMeta *meta = str_map_get(&rehearsal->targets, index);
    if (meta)
        return meta;
    index = arena_copy_str(rehearsal->arena, index);
    if ((meta = make_target(rehearsal, index, err)))
        str_map_put(rehearsal->arena, &rehearsal->targets, index, (void *)meta);
    return meta;
}

/* The fields that it adds are forgotten with `scratch`. */
static bool parse_document(const IndexMeta *meta, const Json *templates, Document *document,
                           Arena *scratch, Error *err)
{
    for (int round = 0; meta && round < MAPPING_ROUNDS_MAX; round++) {
        Str update;
        ParseOutcome outcome = document_parse_with_templates(meta->mapping, templates, scratch,
                                                             document, &update, err);
        if (outcome != PARSE_NEEDS_MAPPING)
            return outcome == PARSE_DONE;
        const Json *fields = json_parse_padded(scratch, update, err);
        meta = fields ? keep(index_meta_with_mapping(meta, fields, err), scratch) : NULL;
    }
    return meta && error_set(err, ERR_ILLEGAL_ARGUMENT, "the document keeps adding fields");
}

static void put_ignored(const Document *document, Arena *scratch, JsonWriter *out)
{
    StrList names = document_ignored_fields(document, scratch);
    if (names.len == 0)
        return;
    json_put_array(out, "ignored_fields");
    VEC_FOR_EACH(name, &names) {
        json_begin_object(out);
        json_put_string(out, "field", *name);
        json_end_object(out);
    }
    json_end_array(out);
}

static bool put_parsing(Rehearsal *rehearsal, Str index, Document document, const Json *templates,
                        JsonWriter *out, Error *err)
{
    Arena *scratch = rehearsal->run->doc->scratch;
    const IndexMeta *meta = target_of(rehearsal, index, err);
    if (!meta)
        return false;
    json_put_object(out, "effective_mapping");
    json_key(out, "_doc");
    json_raw(out, mapping_json(meta->mapping));
    json_end_object(out);
    if (!parse_document(meta, templates, &document, scratch, err))
        return false;
    put_ignored(&document, scratch, out);
    return true;
}

static void put_address(JsonWriter *out, IngestAddress address)
{
    json_put_string(out, "_id", address.id.ptr ? address.id : STR("_id"));
    json_put_string(out, "_index", address.index);
}

static bool put_result(Rehearsal *rehearsal, IngestAddress address, Str source, Str pipeline,
                       JsonWriter *out, Error *err)
{
    IngestRun *run = rehearsal->run;
    Chain chain = {.pair = pipeline_finder_pair(&rehearsal->finder, address.index, pipeline),
                   .index = address.index};
    Condition condition = {0};
    const Json *templates;
    IngestAddress moved;
    bool ok = ingest_run_load(run, &address, source, err) &&
              chain_run(&chain, run, &rehearsal->finder, err) &&
              ingest_take_conditions(run->doc, &condition, &templates, run->doc->scratch, err) &&
              ingest_doc_finish(run->doc, &moved, &source, err);
    put_address(out, ok ? moved : address);
    if (!ok)
        return false;
    json_put_array(out, "executed_pipelines");
    VEC_FOR_EACH(name, &chain.executed)
        json_string(out, *name);
    json_end_array(out);
    if (run->doc->dropped) {
        json_put_text(out, "result", "noop");
        return true;
    }
    json_put_int(out, "_version",
                 condition.kind >= CONDITION_EXTERNAL ? condition.stamp.version : -3);
    json_key(out, "_source");
    json_raw(out, source);
    Document document = {.id = moved.id, .routing = moved.routing, .source = source};
    return put_parsing(rehearsal, moved.index, document, templates, out, err);
}

void rehearsal_put_outcome(Rehearsal *rehearsal, IngestAddress address, Str source, Str pipeline,
                           JsonWriter *out)
{
    Error err;
    if (put_result(rehearsal, address, source, pipeline, out, &err))
        return;
    json_put_object(out, "error");
    json_error_members(out, &err);
    json_end_object(out);
}
