/* Turns an update into a write, on the condition that the document is still as it was read. */
#include "mapping/source.h"
#include "node/write/pipelines.h"
#include "node/write/runner.h"
#include "node/write/update.h"
#include "node/write/update_script.h"

static JsonWriter *fresh_text(Runner *runner)
{
    runner->text.buf.len = 0;
    runner->text.needs_comma = false;
    return &runner->text;
}

static bool keep_updated(Runner *runner, BulkItem *item, const SourceFilter *filter,
                         const Document *document, Error *err)
{
    if (!filter || filter->hidden)
        return true;
    if (!source_filter_write(filter, document->source, runner->scratch, fresh_text(runner), err))
        return false;
    UpdatedDoc updated = {arena_copy_str(runner->kept, document->routing),
                          arena_copy_str(runner->kept, buf_str(&runner->text.buf))};
    item->updated = arena_copy(runner->kept, &updated, sizeof updated);
    return true;
}

/* Makes the new source from the stored one, or else from the upsert. */
static bool apply_update(Runner *runner, const StoredDoc *stored, const Update *update,
                         Document *document, UpdateAction *action, Error *err)
{
    if (!stored && !(update->scripted && update->scripted_upsert)) {
        document->source = update->upsert->text;
        return true;
    }
    const Json *source =
        stored ? json_parse_padded(runner->scratch, stored->source, err) : update->upsert;
    if (!source)
        return false;
    UpdateSubject subject = {runner->meta->name, document->id, stored, source};
    JsonWriter *out = fresh_text(runner);
    if (update->scripted) {
        if (!update_run_script(&update->script, &subject, runner->plan->task, runner->scratch,
                               action, out, err))
            return false;
    } else if (!update_merge(source, update->doc, runner->scratch, out) && update->detect_noop) {
        *action = UPDATE_DOES_NOTHING;
    }
    Str text = buf_str(&out->buf);
    document->source =
        (Str){arena_copy(runner->scratch, text.ptr, text.len + JSON_PADDING), text.len};
    if (stored && stored->routing.len > 0)
        document->routing = arena_copy_str(runner->scratch, stored->routing);
    return true;
}

bool runner_add_update(Runner *runner, BulkItem *item, Operation operation, Error *err)
{
    Update update;
    StoredDoc stored;
    if (!runner->reader)
        runner->reader = doc_reader_create(runner->tools);
    if (!update_parse(item->body, item->condition.kind != CONDITION_NONE, runner->scratch, &update,
                      err) ||
        !shard_get(runner->work->round.shard, item->id, GET_REALTIME | GET_SOURCE, runner->reader,
                   &stored, err))
        return false;

    bool found = stored.state.presence == DOC_LIVE;
    if (!found && !update.upsert) {
        error_set(err, ERR_DOCUMENT_MISSING, "[%.*s]: document missing", STR_ARG(item->id));
        return runner_blame_shard(runner, err);
    }
    if (!condition_holds(&item->condition, &stored.state)) {
        condition_conflict(&item->condition, &stored.state, item->id, err);
        return runner_blame_shard(runner, err);
    }
    if (found && !mapping_has_source(runner->meta->mapping)) {
        error_set(err, ERR_SOURCE_MISSING, "[%.*s]: document source missing", STR_ARG(item->id));
        return runner_blame_shard(runner, err);
    }
    if (found && !doc_reader_load_source(runner->reader, runner->meta->mapping, &stored, err))
        return false;
    Document *document = &operation.document;
    document->mark.owner = stored.sync_owner;
    UpdateAction action = UPDATE_WRITES;
    if (!apply_update(runner, found ? &stored : NULL, &update, document, &action, err))
        return false;
    bool dropped = false;
    if (action == UPDATE_WRITES && item->pipes_result &&
        !pipe_updated(runner->plan->works->node, runner->meta->name, document, &dropped,
                      runner->plan->task, runner->scratch, err))
        return false;
    if (dropped)
        action = UPDATE_DOES_NOTHING;
    if (!keep_updated(runner, item, update.fetch ? update.fetch : item->fetch, document, err))
        return false;
    if (action == UPDATE_DELETES)
        operation = (Operation){.kind = OPERATION_DELETE,
                                .document = {.id = document->id, .routing = document->routing}};
    if (action != UPDATE_DOES_NOTHING) {
        Condition unchanged = {found ? CONDITION_SEQ_NO : CONDITION_ABSENT, stored.state.stamp};
        return runner_add_write(runner, item, operation, unchanged, err);
    }
    item->result = RESULT_NOOP;
    item->stamp = found ? stored.state.stamp : (DocStamp){.seq_no = -1, .version = -1};
    runner->noops++;
    return true;
}
