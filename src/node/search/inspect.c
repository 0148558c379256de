#include "node/search/inspect.h"
#include "base/clock.h"
#include "mapping/source.h"
#include "node/locate.h"
#include "node/search/lookups.h"
#include "query/combine.h"

static bool take_shards(Node *node, const SearchTarget *target, const SearchRequest *request,
                        Task *task, Arena *arena, Snapshot *snapshot, Error *err)
{
    return snapshot_take(node, target, NULL, task, arena, snapshot, err) &&
           lookups_fetch(node, &request->lookups, snapshot, task, arena, err);
}

static const Weight *bind_visible(const Query *query, const ShardContext *context, Error *err)
{
    return query_bind(query_filtered(context->arena, query, context->filter), context, true, err);
}

static bool explain_in(const ShardContext *context, Str id, const Query *query,
                       DocExplanation *result, Error *err)
{
    VEC_FOR_EACH(segment, context->view) {
        ExplainedDoc doc = {segment, segment_find_id(segment->segment, id, segment->live),
                            context->arena};
        if (doc.doc != NO_DOC) {
            const Weight *weight = bind_visible(query, context, err);
            result->stamp = segment_doc_stamp(segment->segment, doc.doc);
            return weight && (result->explanation = weight_explain(weight, &doc, err)) &&
                   source_load(source_loader_create(context->arena), context->mapping,
                               segment->segment, doc.doc, &result->source, err) &&
                   segment_check(segment->segment, err);
        }
        if (!segment_check(segment->segment, err))
            return false;
    }
    return true;
}

bool node_explain(Node *node, const SearchTarget *target, Str id, const SearchRequest *request,
                  Task *task, Arena *arena, DocExplanation *result, Error *err)
{
    Snapshot snapshot;
    *result = (DocExplanation){.index = target->indices.items[0]};
    if (!take_shards(node, target, request, task, arena, &snapshot, err))
        return false;
    VEC_FOR_EACH(shard, &snapshot)
        if (!str_equals(shard->meta->name, snapshot.items[0].meta->name))
            return error_set(err, ERR_ILLEGAL_ARGUMENT,
                             "[%.*s] has more than one index associated with it, can't execute a "
                             "single index op",
                             STR_ARG(target->indices.items[0]));
    for (size_t i = 0; i < snapshot.len && !result->explanation; i++) {
        const ShardSnapshot *shard = &snapshot.items[i];
        result->index = shard->meta->name;
        /* An alias's routing may have chosen the shards already. With a routing field, an id alone
         * may be on any of them. */
        int number = shard->number;
        Str routing = target->routing.len ? target->routing.items[0] : STR_NONE;
        if (shard->peers == shard->meta->shard_count && shard->meta->routing.field.len == 0 &&
            !locate_document(shard->meta, id, routing, &number, err))
            return false;
        if (number != shard->number)
            continue;
        if (shard->failure) {
            *err = *shard->failure;
            return false;
        }
        ShardContext context = snapshot_context(shard, 0, clock_epoch_millis(), task, arena);
        if (!explain_in(&context, id, request->query, result, err))
            return false;
    }
    return true;
}

bool node_validate(Node *node, const SearchTarget *target, const SearchRequest *request,
                   bool all_shards, Task *task, Arena *arena, ShardValidations *results, Error *err)
{
    Snapshot snapshot;
    if (!take_shards(node, target, request, task, arena, &snapshot, err))
        return false;
    Arena *scratch = arena_create_child(arena);
    VEC_FOR_EACH(shard, &snapshot) {
        if (!all_shards && shard->rank > 0)
            continue;
        ShardValidation result = {shard->meta->name, shard->number, STR_NONE, shard->failure};
        ShardContext context = snapshot_context(shard, 0, clock_epoch_millis(), task, scratch);
        context.keeps_absent = true;
        const Weight *weight = shard->failure ? NULL : bind_visible(request->query, &context, err);
        if (weight)
            result.description = weight_description(weight, true, arena);
        else if (!shard->failure)
            result.fault = arena_copy(arena, err, sizeof *err);
        vec_push(arena, results, result);
        arena_reset(scratch);
        if (!task_check(task, err))
            return false;
    }
    return true;
}
