#include "node/search/inspect.h"
#include "mapping/source.h"
#include "node/read/locate.h"
#include "node/search/federation/lookups.h"
#include "node/search/holder/ask.h"
#include "node/search/holder/messages.h"
#include "node/search/lookups.h"
#include "query/combine.h"
#include "query/explain/explain.h"

typedef struct Inspection {
    const SearchRequest *request;
    Str id;
} Inspection;

static void transfer_inspection(Transfer *t, void *input)
{
    Inspection *inspection = input;
    transfer_request(t, &inspection->request);
    transfer_str(t, &inspection->id);
}

static bool take_shards(Node *node, const SearchTarget *target, const SearchRequest *request,
                        Task *task, Arena *arena, Snapshot *snapshot, Error *err)
{
    return snapshot_take(node, target, NULL, task, arena, snapshot, err) &&
           lookups_fetch_remote(node, &request->lookups, task, arena, err) &&
           lookups_fetch(node, &request->lookups, snapshot, task, arena, err);
}

static const Weight *bind_visible(const Query *query, const ShardContext *context, Error *err)
{
    return query_bind(query_filtered(context->arena, query, context->filter), context, true, err);
}

static bool explain_doc(const ShardContext *context, const ExplainedDoc *doc, const Query *query,
                        Buf *out, Error *err)
{
    const Segment *segment = doc->segment->segment;
    const Weight *weight = bind_visible(query, context, err);
    const Explanation *explanation = weight ? weight_explain(weight, doc, err) : NULL;
    StoredHit stored = {.doc.state.stamp = segment_doc_stamp(segment, doc->doc)};
    if (!explanation ||
        !source_load(source_loader_create(context->arena), context->mapping, segment, doc->doc,
                     &stored.doc.source, err) ||
        !segment_check(segment, err))
        return false;
    JsonWriter text = {0};
    explanation_write(explanation, &text);
    wire_put_varint(out, explanation->matched);
    wire_put_str(out, buf_str(&text.buf));
    stored_hit_write(&stored, out);
    buf_free(&text.buf);
    return true;
}

/* Answers with nothing if the document is not there. */
static bool answer_explain(const void *input, ShardContext *context, const IndexMeta *meta UNUSED,
                           Buf *out, Error *err)
{
    const Inspection *inspection = input;
    VEC_FOR_EACH(segment, context->view) {
        ExplainedDoc doc = {segment,
                            segment_find_id(segment->segment, inspection->id, segment->live),
                            context->arena};
        if (doc.doc != NO_DOC)
            return explain_doc(context, &doc, inspection->request->query, out, err);
        if (!segment_check(segment->segment, err))
            return false;
    }
    return true;
}

static bool answer_validate(const void *input, ShardContext *context, const IndexMeta *meta UNUSED,
                            Buf *out, Error *err)
{
    context->keeps_absent = true;
    const Weight *weight = bind_visible(((const Inspection *)input)->request->query, context, err);
    if (weight)
        buf_append_str(out, weight_description(weight, true, context->arena));
    return weight != NULL;
}

static const ShardQuestion explain_question = {&explain_action, sizeof(Inspection),
                                               transfer_inspection, answer_explain};
static const ShardQuestion validate_question = {&validate_action, sizeof(Inspection),
                                                transfer_inspection, answer_validate};

static bool on_explain(PeerRequest *request, Error *err)
{
    return shards_answer(request, &explain_question, err);
}

static bool on_validate(PeerRequest *request, Error *err)
{
    return shards_answer(request, &validate_question, err);
}

const PeerAction explain_action = {"search/explain", on_explain, 0};
const PeerAction validate_action = {"search/validate", on_validate, 0};

/* Keeps only the shards that may have the document. An alias's routing may have chosen them
 * already. With a routing field, an id alone may be on any. */
static bool keep_holders_of(Str id, Str routing, Snapshot *snapshot, Error *err)
{
    const ShardSnapshot *first = snapshot->items;
    int number;
    if (first->peers < first->meta->shard_count || first->meta->routing.field.len)
        return true;
    if (!locate_document(first->meta, id, routing, &number, err))
        return false;
    snapshot->items += number;
    snapshot->items->position = 0;
    snapshot->len = 1;
    return true;
}

static bool read_explanation(Str bytes, DocExplanation *result, Error *err)
{
    WireReader in = wire_reader(bytes);
    StoredHit stored;
    result->matched = wire_get_varint(&in);
    result->explanation = wire_get_str(&in);
    if (!stored_hit_read(wire_get_bytes(&in, (size_t)(in.end - in.at)), &stored, err))
        return false;
    result->stamp = stored.doc.state.stamp;
    result->source = stored.doc.source;
    return true;
}

bool node_explain(Node *node, const SearchTarget *target, Str id, const SearchRequest *request,
                  Task *task, Arena *arena, DocExplanation *result, Error *err)
{
    Snapshot snapshot;
    *result = (DocExplanation){.index = target->indices.items[0]};
    if (!take_shards(node, target, request, task, arena, &snapshot, err))
        return false;
    if (snapshot.len == 0)
        return true;
    result->index = snapshot.items[0].index_name;
    VEC_FOR_EACH(shard, &snapshot)
        if (!str_equals(shard->index_name, result->index))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%.*s] has more than one index associated with it, can't execute a "
                             "single index op",
                             STR_ARG(target->indices.items[0]));
    Str routing = target->routing.len ? target->routing.items[0] : STR_NONE;
    const ShardAnswer *answers = keep_holders_of(id, routing, &snapshot, err)
                                     ? shards_ask(node, &snapshot, &explain_question,
                                                  &(Inspection){request, id}, task, arena, err)
                                     : NULL;
    for (size_t i = 0; answers && i < snapshot.len; i++) {
        if (answers[i].failure) {
            *err = *answers[i].failure;
            return false;
        }
        if (answers[i].bytes.len)
            return read_explanation(answers[i].bytes, result, err);
    }
    return answers != NULL;
}

static bool is_first_of_index(const ShardSnapshot *shard, const void *context UNUSED)
{
    return shard->rank == 0;
}

bool node_validate(Node *node, const SearchTarget *target, const SearchRequest *request,
                   bool all_shards, Task *task, Arena *arena, ShardValidations *results, Error *err)
{
    Snapshot snapshot;
    if (!take_shards(node, target, request, task, arena, &snapshot, err))
        return false;
    if (!all_shards)
        snapshot_keep(&snapshot, is_first_of_index, NULL);
    const ShardAnswer *answers = shards_ask(node, &snapshot, &validate_question,
                                            &(Inspection){.request = request}, task, arena, err);
    for (size_t i = 0; answers && i < snapshot.len; i++)
        vec_push(arena, results,
                 (ShardValidation){snapshot.items[i].index_name, snapshot.items[i].number,
                                   answers[i].bytes, answers[i].failure});
    return answers != NULL;
}
