/* `_scripts/painless/_execute`: runs a script alone, or on one document that is not stored. */
#include "base/clock.h"
#include "mapping/document.h"
#include "node/node.h"
#include "node/veil/veil.h"
#include "query/script/doc_script.h"
#include "rest/call.h"
#include "security/warrant.h"
#include "segment/build/single.h"

static bool run_alone(RestCall *call, const ScriptSpec *spec, Error *err)
{
    const Script *script = script_compile(spec, SCRIPT_FOR_TEST, call->arena, err);
    ScriptRun *run =
        script ? script_run_create(script, spec->params, &call->task, call->arena) : NULL;
    ScriptValue result;
    Str text;
    if (!run || !script_run(run, &result, err) || !script_text(run, result, &text, err))
        return false;
    json_string(&call->out, text);
    return true;
}

static void release_mapping(void *mapping)
{
    mapping_release(mapping);
}

/* The document's new fields join a copy of the shard's mapping. */
static bool parse_document(ShardContext *shard, Document *document, Error *err)
{
    Str update;
    ParseOutcome outcome = document_parse(shard->mapping, shard->arena, document, &update, err);
    if (outcome != PARSE_NEEDS_MAPPING)
        return outcome == PARSE_DONE;
    const Json *json = json_parse(shard->arena, update, err);
    Mapping *extended = json ? mapping_merge(shard->mapping, json, shard->settings, err) : NULL;
    if (!extended)
        return false;
    arena_defer(shard->arena, release_mapping, extended);
    shard->mapping = extended;
    outcome = document_parse(extended, shard->arena, document, &update, err);
    return outcome == PARSE_NEEDS_MAPPING
               ? error_set(err, ERR_DOCUMENT_PARSING, "the document cannot be mapped")
               : outcome == PARSE_DONE;
}

static bool run_on_document(RestCall *call, const ScriptSpec *spec, ScriptContext context,
                            const Json *setup, Error *err)
{
    const Json *index = json_get(setup, "index"), *source = json_get(setup, "document");
    if (!index || !source || setup->len != 2)
        return error_set(err, ERR_ILLEGAL_ARGUMENT,
                         "[context_setup] needs [index] and [document], and supports nothing else");
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    if (!warrant_check(state, NEED_READ, index->text, err))
        return false;
    const IndexMeta *meta = cluster_state_index(state, index->text);
    if (!meta) {
        error_set(err, ERR_INDEX_NOT_FOUND, "no such index [%.*s]", STR_ARG(index->text));
        return error_locate(err, index->text, -1);
    }
    if (!veil_forbid_with_hidden_fields(cluster_state(call->node->cluster, call->arena), meta->name,
                                        "trying a script", call->arena, err))
        return false;
    ShardContext shard = {.task = &call->task,
                          .arena = call->arena,
                          .index_name = meta->name,
                          .mapping = meta->mapping,
                          .settings = &meta->settings,
                          .now_millis = clock_epoch_millis()};
    Document document = {.id = STR("_id"), .source = source->text};
    if (!json_expect(source, JSON_OBJECT, err) || !parse_document(&shard, &document, err))
        return false;
    ViewSegment segment = {
        .segment = segment_of_document(&document, (DocStamp){0, 1, 1}, call->arena, err),
        .doc_count = 1,
        .live_count = 1};
    const DocScript *script = segment.segment ? doc_script_bind(spec, context, &shard, err) : NULL;
    if (!script)
        return false;
    DocScriptRun *run = doc_script_open(script, call->arena);
    doc_script_enter(run, &segment);
    ScriptValue result;
    return doc_script_value(run, 0, 0, script_null(), &result, err) && context_check(&shard, err) &&
           script_write_json(doc_script_run(run), result, &call->out, err);
}

static bool execute(RestCall *call, Error *err)
{
    const Json *body = rest_body(call, err);
    if (!body)
        return false;
    JSON_FOR_EACH(member, body)
        if (!json_key_is(member, "script") && !json_key_is(member, "context") &&
            !json_key_is(member, "context_setup"))
            return error_set(err, ERR_CONTENT_PARSE,
                             "[painless_execute_request] unknown field [%.*s]",
                             STR_ARG(member->key));
    const Json *script = json_get(body, "script"), *name = json_get(body, "context");
    ScriptSpec spec;
    ScriptContext context = SCRIPT_FOR_TEST;
    if (!script)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "Required [script]");
    if (!script_spec_parse(script, &spec, err) ||
        (name && !script_context_find(name->text, &context, err)))
        return false;
    if (name && context > SCRIPT_FOR_SCORE)
        return error_set(err, ERR_ILLEGAL_ARGUMENT, "unsupported script context name [%.*s]",
                         STR_ARG(name->text));
    call->reads_only = true;
    json_begin_object(&call->out);
    json_key(&call->out, "result");
    bool ok = context == SCRIPT_FOR_TEST
                  ? run_alone(call, &spec, err)
                  : run_on_document(call, &spec, context, json_get(body, "context_setup"), err);
    json_end_object(&call->out);
    return ok;
}

ROUTE_LIST(execute_script_routes, {HTTP_GET | HTTP_POST, "/_scripts/painless/_execute", execute,
                                   BODY_REQUIRED, "", NEED_MANAGE});
