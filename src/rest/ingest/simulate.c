/* `_ingest/pipeline/_simulate` for one pipeline, and `_ingest/_simulate` for all that a write
 * meets. */
#include "ingest/metadata.h"
#include "ingest/processor.h"
#include "node/admin/pipelines.h"
#include "node/ingest/rehearsal.h"
#include "rest/ingest/refusal.h"
#include "security/warrant.h"

typedef struct Sample {
    IngestAddress address;
    const Json *json, *source;
} Sample;

/* A search hit may be given as it is. `more` lists other members, and `address` holds the defaults.
 */
static bool read_sample(const Json *json, const char *more, Sample *sample, Error *err)
{
    sample->json = json;
    sample->source = ingest_option_required(json, "_source", err);
    return sample->source && json_expect(sample->source, JSON_OBJECT, err) &&
           ingest_options_check(STR("docs"), json,
                                "_source _index _id _routing _version _type _score _ignored "
                                "_seq_no _primary_term sort",
                                more, err) &&
           ingest_option_string(json, "_index", &sample->address.index, err) &&
           ingest_option_string(json, "_id", &sample->address.id, err) &&
           ingest_option_string(json, "_routing", &sample->address.routing, err);
}

/* Opens the reply. */
static const Json *begin_docs(RestCall *call, const Json *body, Error *err)
{
    const Json *docs = ingest_option_required(body, "docs", err);
    if (!docs || !json_expect(docs, JSON_ARRAY, err))
        return NULL;
    if (docs->len == 0) {
        error_set(err, ERR_ILLEGAL_ARGUMENT, "must specify at least one document in [docs]");
        return NULL;
    }
    json_begin_object(&call->out);
    json_put_array(&call->out, "docs");
    return docs;
}

static bool load_sample(IngestRun *run, const Sample *sample, Error *err)
{
    IngestDoc *doc = run->doc;
    if (!ingest_run_load(run, &sample->address, sample->source->text, err))
        return false;
    JSON_FOR_EACH(member, sample->json)
        if (ingest_is_metadata(member->key) && !script_map_find(doc->values, doc->ctx, member->key))
            script_map_put(doc->values, doc->ctx, member->key,
                           script_from_json(doc->values, member));
    return true;
}

static bool write_outcome(const Pipeline *pipeline, IngestRun *run, JsonWriter *out, Error *err)
{
    if (run->trace) {
        json_begin_object(out);
        json_put_array(out, "processor_results");
        pipeline_run(pipeline, run, err);
        json_end_array(out);
        json_end_object(out);
        return true;
    }
    if (!pipeline_run(pipeline, run, err))
        return false;
    if (run->doc->dropped) {
        json_null(out);
        return true;
    }
    json_begin_object(out);
    json_put_object(out, "doc");
    bool ok = ingest_put_outcome(run->doc, out, err);
    json_end_object(out);
    json_end_object(out);
    return ok;
}

static bool simulate_docs(RestCall *call, const Pipeline *pipeline, IngestRun *run,
                          const Json *body, Error *err)
{
    JsonWriter *out = &call->out;
    const Json *docs = begin_docs(call, body, err);
    if (!docs)
        return false;
    JSON_FOR_EACH(doc, docs) {
        Sample sample = {.address = {.index = STR("_index"), .id = STR("_id")}};
        JsonMark start = json_mark(out);
        if (!read_sample(doc, "_version_type _if_seq_no _if_primary_term _dynamic_templates",
                         &sample, err))
            return false;
        if (!load_sample(run, &sample, err) || !write_outcome(pipeline, run, out, err)) {
            json_rewind(out, start);
            json_begin_object(out);
            rest_put_error(out, err);
            json_end_object(out);
        }
        if (!task_check(&call->task, err))
            return false;
    }
    return rest_end_list(call);
}

static bool simulate_pipeline(RestCall *call, Error *err)
{
    call->reads_only = true;
    bool verbose = false;
    const Json *body = rest_body(call, err);
    Str id = rest_param(call, "id");
    if (!body || !rest_param_bool(call, "verbose", &verbose, err) ||
        !ingest_options_check(STR("_simulate"), body, "docs", id.ptr ? NULL : "pipeline", err))
        return false;
    const ClusterState *state = cluster_state(call->node->cluster, call->arena);
    IngestRun *run = ingest_run_create(pipeline_store_of(state), &call->task, call->arena);
    IngestTrace trace = {&call->out, rest_put_error};
    run->trace = verbose ? &trace : NULL;
    const Json *given = id.ptr ? NULL : ingest_option_required(body, "pipeline", err);
    const Pipeline *pipeline =
        id.ptr  ? ingest_run_find(run, id, err)
        : given ? pipeline_compile(STR("_simulate_pipeline"), given, call->arena, err)
                : NULL;
    return pipeline ? simulate_docs(call, pipeline, run, body, err) : refuse_pipeline(call, err);
}

static bool simulate_write(RestCall *call, const Json *doc, Rehearsal *rehearsal, Error *err)
{
    Sample sample = {.address.index = rest_param(call, "index")};
    if (!read_sample(doc, NULL, &sample, err))
        return false;
    if (sample.address.index.len == 0)
        return error_invalid_request(err, "index is missing");
    if (!warrant_check(cluster_state(call->node->cluster, call->arena), NEED_CREATE_DOC,
                       sample.address.index, err))
        return false;
    json_begin_object(&call->out);
    json_put_object(&call->out, "doc");
    rehearsal_put_outcome(rehearsal, sample.address, sample.source->text,
                          rest_param(call, "pipeline"), &call->out);
    json_end_object(&call->out);
    json_end_object(&call->out);
    return task_check(&call->task, err);
}

static bool simulate_writes(RestCall *call, Error *err)
{
    /* Under either, a field of the addition replaces one of the same name. */
    static const char *const merge_types[] = {"index", "template", NULL};
    int merge_type = 0;
    call->reads_only = true;
    const Json *body = rest_body(call, err);
    if (!body || !rest_param_choice(call, "merge_type", merge_types, &merge_type, err) ||
        !ingest_options_check(STR("_simulate"), body,
                              "docs pipeline_substitutions mapping_addition",
                              "component_template_substitutions index_template_substitutions", err))
        return false;
    Rehearsal *rehearsal =
        rehearsal_create(cluster_state(call->node->cluster, call->arena), body, &call->task, err);
    if (!rehearsal)
        return refuse_pipeline(call, err);
    const Json *docs = begin_docs(call, body, err);
    if (!docs)
        return false;
    JSON_FOR_EACH(doc, docs)
        if (!simulate_write(call, doc, rehearsal, err))
            return false;
    return rest_end_list(call);
}

#define SIMULATE(path, handler, params, need)                            \
    {                                                                    \
        HTTP_GET | HTTP_POST, path, handler, BODY_REQUIRED, params, need \
    }

ROUTE_LIST(ingest_simulation_routes,
           SIMULATE("/_ingest/pipeline/_simulate", simulate_pipeline, "verbose",
                    NEED_READ_PIPELINES),
           SIMULATE("/_ingest/pipeline/{id}/_simulate", simulate_pipeline, "verbose",
                    NEED_READ_PIPELINES),
           SIMULATE("/_ingest/_simulate", simulate_writes, "pipeline merge_type", NEED_CREATE_DOC),
           SIMULATE("/_ingest/{index}/_simulate", simulate_writes, "pipeline merge_type",
                    NEED_CREATE_DOC));
